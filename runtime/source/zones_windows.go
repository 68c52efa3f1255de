package source

import _ "time/tzdata" // Windows has no IANA time zone database for Config.TimeZone
