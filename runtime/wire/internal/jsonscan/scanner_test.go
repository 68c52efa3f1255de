package jsonscan

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

func FuzzRawAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{` { "a b" : [ 1, -0.5e+3, true, false, null, "\u00e9\" " ], "": {} } `, `[1,]`, `{"a"}`, `01`, `[-Infinity, NaN]`, "\"\xff\"", `[}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s := Scanner{Data: data}
		got, err := s.Raw()
		if err == nil {
			err = s.End()
		}
		var want bytes.Buffer
		switch wantErr := json.Compact(&want, data); {
		case errors.Is(err, ErrDepth):
		case err == nil && wantErr != nil && (bytes.Contains(data, []byte("NaN")) || bytes.Contains(data, []byte("Infinity"))):
			if !json.Valid(got) {
				t.Errorf("%q became %q, which is not JSON", data, got)
			}
		case (err == nil) != (wantErr == nil), err == nil && !bytes.Equal(got, want.Bytes()):
			t.Errorf("%q: got %q, %v; want %q, %v", data, got, err, want.Bytes(), wantErr)
		}
	})
}

func FuzzStringsAgreeWithTheLibraries(f *testing.F) {
	for _, seed := range []string{`plain text, longer than a word`, `é\n\u00E9\ud83d\ude00 and a run after`, `\ud83d`, `\u12`, "caf\xe9", "a\x1f", `a"b`, "\\n\xe2\x82"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		// encoding/json replaces what is not Unicode, so jsontext says what is valid.
		literal := []byte(`"` + content + `"`)
		s := Scanner{Data: literal, scratch: make([]byte, 0, 32)}
		got, err := s.Text()
		wantCopyTextToAgree(t, literal)
		if read, valid := err == nil && s.End() == nil, jsontext.Value(literal).IsValid(); read != valid {
			t.Fatalf("%q: read %t (%v), valid %t", literal, read, err, valid)
		} else if valid {
			var want string
			if err := json.Unmarshal(literal, &want); err != nil || want != string(got) {
				t.Fatalf("%q: got %q, want %q, %v", literal, got, want, err)
			}
		}

		written, err := AppendString(nil, content)
		want, _ := jsontext.AppendQuote(nil, content)
		if (err == nil) != utf8.ValidString(content) || err == nil && !bytes.Equal(written, want) {
			t.Errorf("%q was written as %q, %v; want %q", content, written, err, want)
		}
	})
}

// wantCopyTextToAgree compares CopyText with Text, for buffers that are too small and large enough.
func wantCopyTextToAgree(t *testing.T, literal []byte) {
	t.Helper()
	data := append(bytes.Clone(literal), padding...)
	slow := Scanner{Data: data}
	want, wantErr := slow.Text()
	for _, size := range []int{0, 15, 16, 33, len(data)} {
		s, buffer := Scanner{Data: data}, make([]byte, size)
		n, whole := s.CopyText(buffer)
		got, err := buffer[:n], error(nil)
		if !whole {
			got, err = s.TextAfter(n)
		}
		if (err == nil) != (wantErr == nil) || !bytes.Equal(got, want) || s.Pos != slow.Pos {
			t.Fatalf("%q with %d bytes of room: got %q, %v; want %q, %v", literal, size, got, err, want, wantErr)
		}
	}
}

// padding lets the scanner take the paths that read whole words.
const padding = ",                "

func FuzzQuickScalarsAgreeWithStrconv(f *testing.F) {
	for _, seed := range []string{
		"0", "-0", "01", "1.", "-.5", "127", "128", "12345678", "2147483648", "999999999999999999", "9223372036854775808",
		"1e2", "0.1", "-12345678.1234567", "16777217", "8388608.5", "1:", "1\xb1", "true", "false", "falsy", "tru", "dalse",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		data := []byte(text + padding)
		slow := Scanner{Data: data}
		slowErr := slow.Skip()
		token := string(data[:slow.Pos])
		check := func(s Scanner, taken, right bool) {
			t.Helper()
			if taken && (slowErr != nil || s.Pos != slow.Pos || !right) || !taken && s.Pos != 0 {
				t.Errorf("%q: taken %t, to %d, right %t", text, taken, s.Pos, right)
			}
		}
		for _, size := range []int{8, 32, 64} {
			s := Scanner{Data: data}
			got, taken := s.TakeInt(size)
			want, err := strconv.ParseInt(token, 10, size)
			check(s, taken, err == nil && got == want)
		}
		for _, size := range []int{32, 64} {
			s := Scanner{Data: data}
			got, taken := s.TakeFloat(size)
			if size == 32 {
				got = float64(float32(got))
			}
			want, err := strconv.ParseFloat(token, size)
			check(s, taken, err == nil && math.Float64bits(got) == math.Float64bits(want))
		}
		s := Scanner{Data: data}
		got, taken := s.TakeBool()
		check(s, taken, token == strconv.FormatBool(got))
	})
}

func FuzzNumbersAgreeWithStrconvAndBig(f *testing.F) {
	for _, seed := range []string{"-0", "0.1", "9007199254740993", "18446744073709551615", "18446744073709551616", "0.0000000000000000001", "12.500e2", "1e400", "1.", "+1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, ok := ParseNumber([]byte(text))
		valid := json.Valid([]byte(text)) && startsNumber(text[0]) && strings.TrimSpace(text) == text
		if (ok && n.Finite()) != valid {
			t.Fatalf("%q: read %t, valid %t", text, ok, valid)
		}
		if !valid {
			return
		}
		got, err := n.Float([]byte(text), 64)
		want, wantErr := strconv.ParseFloat(text, 64)
		if (err == nil) != (wantErr == nil) || err == nil && math.Float64bits(got) != math.Float64bits(want) {
			t.Errorf("%s: got %v, %v; want %v, %v", text, got, err, want, wantErr)
		}
		if wantErr == nil {
			checkFloatText(t, want)
		}
		if i := strings.IndexAny(text, "eE"); i >= 0 && len(text)-i > 5 {
			return // too much work for big.Rat
		}
		value, _ := new(big.Rat).SetString(text)
		whole := new(big.Int).Abs(value.Num())
		magnitude, negative, err := n.Integer([]byte(text))
		if fits := value.IsInt() && whole.IsUint64(); fits != (err == nil) || fits && (magnitude != whole.Uint64() || magnitude != 0 && negative != (value.Sign() < 0)) {
			t.Errorf("%s: got %d, negative %t, %v", text, magnitude, negative, err)
		}
	})
}

func checkFloatText(t *testing.T, f float64) {
	t.Helper()
	want, _ := json.Marshal(f)
	if got := AppendFloat(nil, f, 64); !bytes.Equal(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFloatsAreWrittenAsEncodingJSONWritesThem(t *testing.T) {
	for _, f := range []float64{0, math.Copysign(0, -1), 1e-6, 1e-7, 5e-324, 999999999.999999, 1e9, 1e21, 0.1 + 0.2, math.MaxFloat64} {
		checkFloatText(t, f)
	}
	r := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		f := float64(r.Int64N(int64(math.Pow10(1+r.IntN(17))))) / math.Pow10(r.IntN(10))
		checkFloatText(t, -f)
		checkFloatText(t, math.Nextafter(f, math.Inf(1)))
	}
}

func TestEqualComparesMeaning(t *testing.T) {
	for want, pairs := range map[bool][][2]string{
		true:  {{`100`, `1.0e2`}, {`0`, `-0.0`}, {`"é"`, `"\u00e9"`}, {`{"a":1,"b":[ 2 ]}`, `{"b":[2.0],"a":1}`}},
		false: {{`9007199254740993`, `9007199254740992`}, {`1`, `"1"`}, {`1`, `-1`}, {`[1,2]`, `[2,1]`}, {`{"a":1}`, `{"b":1}`}, {`[]`, `[0]`}, {`"\ud800"`, `"\ud801"`}, {`true`, `false`}},
	} {
		for _, pair := range pairs {
			if Equal([]byte(pair[0]), []byte(pair[1])) != want {
				t.Errorf("Equal(%s, %s) is not %t", pair[0], pair[1], want)
			}
		}
	}
}

func TestSkippingADeepValueAgainGivesTheSameText(t *testing.T) {
	want := strings.Repeat("[", 40) + "1" + strings.Repeat("]", 40)
	s := Scanner{Data: []byte(strings.Replace(want, "1", " 1 ", 1))}
	for range 2 {
		s.Pos = 0
		if got, err := s.Raw(); err != nil || string(got) != want {
			t.Errorf("got %s, %v", got, err)
		}
	}
}

func TestAnExpectedKeyMatchesOnlyItsText(t *testing.T) {
	const data = `"a_key_that_is_longer_than_four_words":"and more"`
	for size := 1; size <= 40; size++ {
		for wrong := -1; wrong < size; wrong++ {
			key := []byte(data[:size])
			if wrong >= 0 {
				key[wrong] = '?'
			}
			s := Scanner{Data: []byte(data)}
			if taken := s.TakeKeyAfter(NewKeyOrder([]string{string(key)}).Start()) != nil; taken != (wrong < 0) || taken && s.Pos != size {
				t.Errorf("%s: taken %t, at %d", key, taken, s.Pos)
			}
		}
	}
}
