package codec_test

import (
	"encoding/json"
	"math"
	"math/big"
	"net/netip"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/sturdy/sturdy/runtime/wire"
)

func TestIntegersAreExactInEveryNotation(t *testing.T) {
	for text, want := range map[string]int64{
		`9007199254740993`: 9007199254740993, `9223372036854775807`: math.MaxInt64, `-9223372036854775808`: math.MinInt64,
		`1.0`: 1, `1e3`: 1000, `1200e-2`: 12, `-0`: 0, `0e999999999999999999999`: 0, `9.007199254740993E15`: 9007199254740993,
		`"9007199254740993"`: 9007199254740993, `"-007"`: -7, `"+7"`: 7, `"7.000"`: 7,
	} {
		wantDecoded(t, text, want)
	}
	wantRoundTrip[uint64](t, `18446744073709551615`)
	wantRoundTrip[[]int8](t, `[-128,127]`)
	wantRoundTrip[[]int16](t, `[-32768,32767]`)
	wantRoundTrip[[]*int32](t, `[-2147483648,2147483647]`)
	wantRoundTrip[[]uint16](t, `[0,65535]`)
}

func TestIntegersThatWouldLoseSomethingAreErrors(t *testing.T) {
	wantUnreadable[int64](t, "not a whole number", `1.5`, `1e-1`, `"0.5"`, `9007199254740993.0000000000000001`, `NaN`)
	wantUnreadable[int64](t, "out of range", `9223372036854775808`, `-9223372036854775809`, `1e19`, `1e999999999999999999999`)
	wantUnreadable[uint64](t, "out of range", `18446744073709551616`, `-1`)
	wantUnreadable[int8](t, "out of range for int8", `128`, `-129`)
	wantUnreadable[uint32](t, "out of range for uint32", `4294967296`)
	wantUnreadable[int64](t, "want a number", `true`, `"0x10"`, `"1_000"`, `"1,5"`, `"--1"`, `"+-1"`, `"-"`, `[1]`)
}

func TestNonFiniteFloatsAreSentAsStrings(t *testing.T) {
	const want = `["NaN","Infinity","-Infinity"]`
	for _, text := range []string{want, `[NaN,Infinity,-Infinity]`, `["NaN","INF","-INF"]`, `["NaN","+Inf","-Inf"]`} {
		wantRewritten[[]float64](t, text, want)
	}
	wantRewritten[wire.Value](t, `[NaN,Infinity, -Infinity]`, want)
	wantUnreadable[float64](t, "out of range", `1e999`)
}

func TestDecimalsKeepTheirDigits(t *testing.T) {
	wantRoundTrip[[]wire.Decimal](t, `[19.90,0.1000000000000000000000001,-1E+400]`)
	wantDecoded(t, `"0019.90"`, wire.Decimal("19.90"))
	wantUnreadable[wire.Decimal](t, "want a number", `"NaN"`, `"ten"`)
	wantMarshalled(t, wire.Decimal(""), `0`)
	wantUnsendable(t, []wire.Decimal{`1,"injected":2`}, "$[0]:")
}

func TestStringsAndBooleansAcceptEachOthersLiterals(t *testing.T) {
	wantDecoded(t, `[1.50,true,1e3]`, []string{"1.50", "true", "1e3"})
	wantDecoded(t, `["true","False",true]`, []bool{true, false, true})
	wantUnreadable[bool](t, "want a boolean", `1`, `"yes"`)
	wantUnreadable[string](t, "want a string", `{}`, `[]`)
}

func TestUnknownEnumValuesAreKept(t *testing.T) {
	wantRoundTrip[[]Grade](t, `["good","unheard of"]`)
	wantRoundTrip[[]Gear](t, `[1,-9]`)
}

func TestBrokenUnicodeIsNeverReplaced(t *testing.T) {
	wantDecoded(t, `"\ud83d\ude00 \ufffd é \/\b\f\n\r\t\"\\"`, "😀 \ufffd é /\b\f\n\r\t\"\\")
	broken := []string{"\"\xff\"", "\"caf\xe9\\n\"", `"\ud83d"`, `"\ude00\ud83d"`, `"\ud83d\n"`, "\"\xed\xa0\x80\""}
	wantUnreadable[string](t, "not valid Unicode", broken...)
	wantUnreadable[any](t, "not valid Unicode", broken...)
	wantRoundTrip[wire.Value](t, broken...)
	wantUnreadable[map[string]int64](t, "not valid Unicode", "{\"\xff\":1}")
	wantUnsendable(t, Reading{Unit: new("\xb0C")}, "$.unit: the string is not valid Unicode")
	wantUnsendable(t, map[string]int64{"\xff": 1}, "not valid Unicode")
}

func TestBytesAreReadInEitherAlphabet(t *testing.T) {
	for _, text := range []string{`"+/8="`, `"+/8"`, `"-_8="`, `"-_8"`, `"+\/\r\n8=\n"`} {
		wantRewritten[[]byte](t, text, `"+/8="`)
	}
	wantUnreadable[[]byte](t, "not base64", `"a"`, `"+_8="`, `"a b"`)
}

func TestTimesAreReadInEveryNotationWithOneMeaning(t *testing.T) {
	for text, want := range map[string]string{
		"2024-02-29T10:20:30Z":              "2024-02-29T10:20:30Z",
		"2024-02-29t10:20:30.1234567z":      "2024-02-29T10:20:30.1234567Z",
		"2024-02-29T10:20:30.123456789999Z": "2024-02-29T10:20:30.123456789Z",
		"2024-02-29 10:20:30+0530":          "2024-02-29T10:20:30+05:30",
		"2024-02-29 10:20:30,5 -03":         "2024-02-29T10:20:30.5-03:00",
		"2024-02-29T10:20+01:00":            "2024-02-29T10:20:00+01:00",
		"2016-12-31T23:59:60Z":              "2017-01-01T00:00:00Z",
		"0000-01-01T00:00:00Z":              "0000-01-01T00:00:00Z",
		"/Date(1522069440003)/":             "2018-03-26T13:04:00.003Z",
		`\/Date(1522069440003+0100)\/`:      "2018-03-26T14:04:00.003+01:00",
		"/Date(1522069440003+0545)/":        "2018-03-26T18:49:00.003+05:45",
		"/Date(1522069440003+9999)/":        "2018-03-26T13:04:00.003Z",
		"/Date(-62135596800000)/":           "0001-01-01T00:00:00Z",
		"/Date(-1000-0500)/":                "1969-12-31T18:59:59-05:00",
	} {
		wantRewritten[time.Time](t, `"`+text+`"`, `"`+want+`"`)
	}
	wantUnreadable[time.Time](t, "not a date and time", `"2023-02-29T10:20:30Z"`, `"2024-01-01T25:00:00Z"`, `"2024-01-01T10:20:30+25:00"`,
		`"2024-01-01T10:20:30.Z"`, `"2024-01-01T10:20:30 CET"`, `"01/02/2024"`, `"/Date()/"`, `"/Date(9223372036854775807)/"`, `""`)
	wantUnreadable[time.Time](t, "want a string", `1522069440`)
}

func TestATimeWithNoZoneNeedsTheConnectionsTimeZone(t *testing.T) {
	wantUnreadable[time.Time](t, "TimeZone", `"2024-07-01T12:00:00"`, `"2024-07-01"`)
	for _, c := range []struct{ zone, text, want string }{
		{"Europe/Berlin", "2024-07-01T12:00:00", "2024-07-01T10:00:00Z"},
		{"Europe/Berlin", "2024-07-01T12:00:00Z", "2024-07-01T12:00:00Z"},
		{"Europe/Berlin", "2024-03-31T01:59:59", "2024-03-31T00:59:59Z"},
		{"Europe/Berlin", "2024-03-31T02:00:00", "skips"},
		{"Europe/Berlin", "2024-03-31T03:00:00", "2024-03-31T01:00:00Z"},
		{"Europe/Berlin", "2024-10-27T01:59:59", "2024-10-26T23:59:59Z"},
		{"Europe/Berlin", "2024-10-27T02:30:00", "repeats"},
		{"Europe/Berlin", "2024-10-27T03:00:00", "2024-10-27T02:00:00Z"},
		{"America/New_York", "2024-11-03T01:30:00", "repeats"},
		{"Australia/Lord_Howe", "2024-04-07T01:45:00", "repeats"},
		{"Pacific/Apia", "2011-12-30T12:00:00", "skips"},
	} {
		var got time.Time
		err := wire.Options{Location: zoneNamed(t, c.zone)}.Unmarshal([]byte(`"`+c.text+`"`), &got)
		refused := err != nil && strings.Contains(err.Error(), c.want) && strings.Contains(err.Error(), "TimeZone")
		if !refused && got.UTC().Format(time.RFC3339) != c.want {
			t.Errorf("%s in %s: got %v, %v; want %s", c.text, c.zone, got, err, c.want)
		}
	}
}

func zoneNamed(t *testing.T, name string) *time.Location {
	t.Helper()
	loc, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return loc
}

func TestADateMayComeAsMidnight(t *testing.T) {
	for _, text := range []string{`"2024-03-01"`, `"2024-03-01T00:00:00"`, `"2024-03-01T00:00:00.000+09:00"`, `"/Date(1709251200000)/"`} {
		wantDecoded(t, text, wire.Date{Year: 2024, Month: time.March, Day: 1})
	}
	wantUnreadable[wire.Date](t, "would be lost", `"2024-03-01T00:00:01Z"`, `"2024-03-01T00:00:00.1Z"`, `"/Date(1709247600000)/"`)
	wantUnreadable[wire.Date](t, "not a date", `"2024-04-31"`, `"20240301"`)
}

func TestAUsersTypeIsReadByItsOwnMethods(t *testing.T) {
	type plain struct {
		N any `json:"n"`
	}
	wantRoundTrip[Needs[netip.Addr]](t, `{"v":"192.0.2.1"}`)
	wantRoundTrip[Allows[*big.Int]](t, `{"v":123456789012345678901234567890}`, `{}`)
	wantRoundTrip[Needs[json.RawMessage]](t, `{"v":[1]}`, `{"v":null}`)
	wantRoundTrip[Needs[plain]](t, `{"v":{"n":9007199254740993}}`)
	wantRoundTrip[Needs[map[string]any]](t, `{"v":{"a":[9007199254740993,null]}}`)
	wantUnreadable[Needs[netip.Addr]](t, "$.v: ParseAddr", `{"v":"nowhere"}`)
	wantUnreadable[Needs[netip.Addr]](t, "$.v: null", `{"v":null}`)
	wantUnreadable[Needs[big.Int]](t, "$.v: null", `{"v":null}`)
	wantUnsendable(t, Needs[json.RawMessage]{V: json.RawMessage(`1,2`)}, "$.v: the MarshalJSON of json.RawMessage")
}

func TestOnlyPlainBytesAreBase64(t *testing.T) {
	type octet uint8
	wantRoundTrip[[]octet](t, `[0,255]`)
}

var oneInOslo = time.Date(2024, 1, 1, 1, 0, 0, 0, time.FixedZone("", 3600))

func TestDotNetsMissingDateIsTheZeroTime(t *testing.T) {
	for _, zone := range []*time.Location{nil, oneInOslo.Location()} {
		got := oneInOslo
		if err := (wire.Options{Location: zone}).Unmarshal([]byte(`"0001-01-01T00:00:00"`), &got); err != nil || !got.IsZero() {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func TestWholeNumberThatAFloatWouldRoundIsRefused(t *testing.T) {
	for text, refused := range map[string]bool{
		"9007199254740993": true, "-1234567890123456789": true,
		"9007199254740992": false, "123456789012345680000": false, "1152921504606846976": false, "9.007199254740993e15": false,
	} {
		var got float64
		if err := wire.Unmarshal([]byte(text), &got); (err != nil) != refused {
			t.Errorf("%s gave %v, %v", text, got, err)
		}
	}
}
