ADULT_CENTS = 1200


def fare(age):
    if age < 12:
        return ADULT_CENTS // 2
    return ADULT_CENTS
