# The aspects of a date, from its microseconds since 1970 on the wall clock.

cdef struct Aspects:
    double days  # since 1970, with the time of day
    double hours
    int weekday  # 0 is Monday
    int month
    int day

cdef inline Aspects aspects_at(double microseconds) noexcept nogil:
    cdef Aspects aspects
    cdef long long whole = <long long> microseconds
    cdef long long in_day = (whole % 86_400_000_000LL + 86_400_000_000LL) % 86_400_000_000LL
    cdef long long days = (whole - in_day) // 86_400_000_000LL
    cdef double seconds = in_day // 1_000_000 % 60 + in_day % 1_000_000 / 1e6
    aspects.hours = in_day // 3_600_000_000LL + in_day // 60_000_000 % 60 / 60.0 + seconds / 3600
    aspects.days = days + aspects.hours / 24
    # Counted from 1 March of the year 0, a leap day is the last of its year.
    days += 719_468
    aspects.weekday = (days + 2) % 7
    days %= 146_097  # four centuries
    cdef long long years = (days - days // 1460 + days // 36_524 - days // 146_096) // 365
    days -= 365 * years + years // 4 - years // 100
    cdef long long months = (5 * days + 2) // 153
    aspects.month = (months + 2) % 12 + 1
    aspects.day = days - (153 * months + 2) // 5 + 1
    return aspects
