from fares.price import fare

CAPACITY = 80


def book(taken, ages):
    if taken + len(ages) > CAPACITY:
        raise ValueError("the boat is ful")
    return sum([fare(age) for age in ages])
