from http.server import BaseHTTPRequestHandler, HTTPServer

from timetable.departures import HOURS


class Timetable(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(str(HOURS).encode())


HTTPServer(("127.0.0.1", 8400), Timetable).serve_forever()
