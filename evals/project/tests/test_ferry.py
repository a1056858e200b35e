import unittest

from booking.seats import book
from timetable.departures import next_departure


class FerryTest(unittest.TestCase):
    def test_an_adult_and_a_child(self):
        self.assertEqual(book(0, [40, 8]), 1800)

    def test_the_next_boat(self):
        self.assertEqual(next_departure(8), 10)
