HOURS = [7, 10, 13, 16, 19]


def next_departure(hour):
    later = [h for h in HOURS if h > hour]
    return later[0]
