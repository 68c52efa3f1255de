package schedule

import _ "time/tzdata" // Windows has no IANA time zone database for a cron line's zone
