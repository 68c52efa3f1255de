package codec_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/runtime/wire"
)

type (
	Alarm struct {
		Limit   *LimitAlarm `wire:"variant,when=limit|LimitAlarm"`
		Trip    *TripAlarm  `wire:"variant,when=trip"`
		Unknown wire.Value  `wire:"unknown,by=kind"`
	}
	LimitAlarm struct {
		Kind      string     `json:"kind"`
		Threshold float64    `json:"threshold"`
		Extra     wire.Extra `json:"-" wire:"extra"`
	}
	TripAlarm struct {
		Breaker string     `json:"breaker"`
		Extra   wire.Extra `json:"-" wire:"extra"`
	}

	// Numbered has a discriminator that is a number, a variant that no value names
	// and one that is a union.
	Numbered struct {
		One     *Needs[int64] `wire:"variant,when=1"`
		Alarm   *Alarm        `wire:"variant,when=true"`
		Other   *Reading      `wire:"variant"`
		Unknown wire.Value    `wire:"unknown,by=v"`
	}

	// SelfUnion is its own variant, directly and through another union.
	SelfUnion struct {
		Self    *SelfUnion                  `wire:"variant,when=self"`
		Around  *Either[*SelfUnion, *int64] `wire:"variant"`
		Text    *string                     `wire:"variant"`
		Unknown wire.Value                  `wire:"unknown,by=kind"`
	}

	// Chain has variants that fail only after reading all that they hold.
	Chain struct {
		Narrow  *Link[int8]  `wire:"variant"`
		Wide    *Link[int16] `wire:"variant"`
		List    []Chain      `wire:"variant"`
		Twin    []*Chain     `wire:"variant"`
		Unknown wire.Value   `wire:"unknown"`
	}
	Link[T any] struct {
		Next  *Chain     `json:"next,omitzero"`
		Tail  []T        `json:"tail"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
)

// wantVariant checks that text sets just the named field of the union.
func wantVariant[T any](t *testing.T, text, want string) {
	t.Helper()
	var set []string
	for field, value := range reflect.ValueOf(mustDecode[T](t, text)).Fields() {
		if !value.IsZero() {
			set = append(set, field.Name)
		}
	}
	if got := strings.Join(set, "+"); got != want {
		t.Errorf("%.80s as %v: got %s, want %s", text, reflect.TypeFor[T](), got, want)
	}
}

// wantWinner checks that text goes to Winner whichever of the two is declared first.
func wantWinner[Winner, Loser any](t *testing.T, text string) {
	t.Helper()
	wantVariant[Either[Winner, Loser]](t, text, "First")
	wantVariant[Either[Loser, Winner]](t, text, "Second")
}

func TestADiscriminatorSelectsItsVariant(t *testing.T) {
	wantVariant[Alarm](t, `{"threshold":1,"breaker":"Q4","kind":"LimitAlarm"}`, "Limit")
	wantVariant[Alarm](t, `{"kind":"tri\u0070","threshold":1,"breaker":"Q4"}`, "Trip")
	wantRoundTrip[Alarm](t, `{"breaker":"Q4","kind":"trip"}`)
	wantVariant[Numbered](t, `{"v":1,"value":2}`, "One")
	wantVariant[Numbered](t, `{"v":true,"value":2}`, "Alarm")
}

func TestAnUnknownDiscriminatorTriesOnlyUnnamedVariants(t *testing.T) {
	wantVariant[Alarm](t, `{"kind":"new","threshold":1}`, "Unknown")
	wantVariant[Alarm](t, `{"kind":[],"breaker":"Q4"}`, "Unknown")
	wantRoundTrip[Alarm](t, `{"kind":"new","threshold":1}`, `7`)
	wantVariant[Numbered](t, `{"v":2,"value":2}`, "Other")
	wantVariant[Numbered](t, `{"v":2}`, "Unknown")
}

func TestAMissingDiscriminatorFallsBackToShape(t *testing.T) {
	wantVariant[Alarm](t, `{"breaker":"Q4"}`, "Trip")
	wantVariant[Alarm](t, `{"breaker":"Q4","kind":null}`, "Trip")
}

func TestAnErrorInASelectedVariantIsAnError(t *testing.T) {
	wantUnreadable[[]Alarm](t, `$[0].threshold: a required field is missing; to accept it, add "LimitAlarm.Threshold: optional"`,
		`[{"kind":"limit","breaker":"Q4"}]`)
	wantUnreadable[Alarm](t, "repeated", `{"kind":"trip","breaker":"Q4","kind":"limit"}`)
	wantUnreadable[Alarm](t, "not valid JSON", `{"a":x}`, `{"kind":x}`, `[x]`)
}

func TestScalarsChooseAVariantByExactKind(t *testing.T) {
	wantWinner[*string, *float64](t, `"7.5"`)
	wantWinner[*float64, *string](t, `7.5`)
	wantWinner[*bool, *string](t, `true`)
	wantWinner[*int64, *float64](t, `7`)
	wantWinner[*float64, *int64](t, `7.5`)
	wantWinner[*int64, *int8](t, `300`)
	wantWinner[*time.Time, *string](t, `"2024-03-01T00:00:00Z"`)
	wantWinner[*string, *time.Time](t, `"2024-03-01T00:00:00"`)
	wantWinner[*wire.Date, *string](t, `"2024-03-01"`)
	wantWinner[*time.Time, *wire.Date](t, `"2024-03-01T00:00:00Z"`)
	wantWinner[*string, []byte](t, `"abc"`)
	wantWinner[*Grade, *string](t, `"good"`)
	wantWinner[*string, *Grade](t, `"other"`)
	wantWinner[*Grade, *bool](t, `"other"`)
	wantWinner[*Gear, *int64](t, `2`)
	wantWinner[*bool, *wire.Value](t, `false`)
	wantVariant[Either[*float64, *bool]](t, `"7.5"`, "Unknown")
	wantVariant[Either[*string, *bool]](t, `7.5`, "Unknown")
	wantVariant[Either[*string, *bool]](t, `"\ud800"`, "Unknown")
	wantVariant[Either[*float64, *wire.Decimal]](t, `7.5`, "First")
}

func TestAQuotedVariantTakesNumbersInStrings(t *testing.T) {
	type quoted struct {
		Text    *string    `wire:"variant"`
		Count   *int64     `wire:"variant,string"`
		Unknown wire.Value `wire:"unknown"`
	}
	wantVariant[quoted](t, `"7"`, "Count")
	wantVariant[quoted](t, `"seven"`, "Text")
	wantRoundTrip[quoted](t, `"7"`)
}

func TestObjectsChooseByConstThenDeclaredThenRequiredThenEnum(t *testing.T) {
	type fixed struct {
		V     *float64   `json:"v,omitzero" wire:"const=1"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
	wantWinner[*fixed, *Reading](t, `{"v":1.0,"value":2,"unit":"K"}`)
	wantWinner[*Allows[*string], *fixed](t, `{"v":2}`)
	wantWinner[*Needs[string], *Allows[*Grade]](t, `{"v":"good"}`)
	wantWinner[*Needs[Grade], *Needs[string]](t, `{"v":"good"}`)
	wantWinner[*Needs[string], *Needs[Grade]](t, `{"v":"other"}`)
	wantWinner[*Reading, *Needs[bool]](t, `{"v":true,"value":2,"unit":"K"}`)
	wantWinner[*Needs[int64], *Needs[string]](t, `{"v":7}`)
	wantWinner[*Needs[string], *Needs[int64]](t, `{"v":"7"}`)
	wantWinner[*Needs[*string], *Needs[string]](t, `{"v":null}`)
	wantWinner[*Needs[int64], map[string]int64](t, `{"v":7}`)
	wantWinner[map[string]int64, *Allows[*bool]](t, `{"w":7}`)
	wantWinner[map[string]int64, map[string]string](t, `{"w":7}`)
	wantVariant[Either[*Reading, *Needs[bool]]](t, `{}`, "Unknown")
}

func TestAVariantThatDeclaresMoreFieldsBeatsOneThatRequiresMore(t *testing.T) {
	type both struct {
		V     *string    `json:"v,omitzero"`
		W     *string    `json:"w,omitzero"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
	wantWinner[*both, *Needs[string]](t, `{"v":"a","w":"b"}`)
}

func TestAClosedVariantScoresLessButKeepsUndeclaredFields(t *testing.T) {
	type off struct {
		V     bool       `json:"v" wire:"const=false"`
		Extra wire.Extra `json:"-" wire:"extra,closed"`
	}
	wantWinner[*off, *Needs[bool]](t, `{"v":false}`)
	wantWinner[*Needs[bool], *off](t, `{"v":false,"w":1}`)
	wantWinner[*off, *Reading](t, `{"v":false,"w":1}`)
}

func TestVariantsThatTieChooseByWhatTheirFieldsHold(t *testing.T) {
	wantWinner[*Needs[[]Reading], *Needs[[]Allows[*bool]]](t, `{"v":[{"value":1}]}`)
	wantWinner[*Needs[[]Allows[*bool]], *Needs[[]Reading]](t, `{"v":[{"v":true}]}`)
	wantWinner[*Needs[Allows[*bool]], *Needs[Alarm]](t, `{"v":{"v":true}}`)
}

func TestAUnionDoesNotHideAMissingTimeZone(t *testing.T) {
	const local = `"2024-03-01T10:00:00"`
	wantUnreadable[Either[*time.Time, *int64]](t, "TimeZone", local)
	wantUnreadable[Either[*Needs[time.Time], map[string]wire.Value]](t, "TimeZone", `{"v":`+local+`}`)
	wantWinner[*string, *time.Time](t, local)
	wantWinner[*Needs[string], *Needs[time.Time]](t, `{"v":`+local+`}`)
}

func TestListsChooseByTheirItems(t *testing.T) {
	wantWinner[[]string, []int64](t, `["1"]`)
	wantWinner[[]float64, []int64](t, `[1,2.5]`)
	wantWinner[[]*int64, []int64](t, `[1,null]`)
	wantWinner[[]Reading, []Allows[*bool]](t, `[{"value":1}]`)
	wantWinner[[]Alarm, []Allows[*bool]](t, `[{"kind":"trip","breaker":"Q4"},{"kind":"new"}]`)
	wantWinner[*Span, []float64](t, `[1,2]`)
	wantWinner[[]float64, *Span](t, `[1,2,3]`)
	wantDecoded(t, `[]`, Either[[]string, []int64]{First: []string{}})
	wantVariant[Either[[]string, []int64]](t, `[1,"a"]`, "Unknown")
}

func TestNestedUnionsCompeteByTheirBestVariant(t *testing.T) {
	wantWinner[*Either[*bool, *int64], *float64](t, `7`)
	wantWinner[*float64, *Either[*bool, *int64]](t, `7.5`)
	wantWinner[*Alarm, *Reading](t, `{"kind":"trip","breaker":"Q4","value":1,"unit":"K"}`)
	wantWinner[*Reading, *Alarm](t, `{"kind":"trip","breaker":[],"value":1}`)
	wantVariant[Either[*Alarm, *bool]](t, `7`, "Unknown")
}

func TestAVariantThatFailsFallsBackToTheNext(t *testing.T) {
	wantWinner[*Link[int16], *Link[int8]](t, `{"tail":[300]}`)
	wantDecoded(t, `{"tail":[70000]}`, Chain{Unknown: jsonValue(t, `{"tail":[70000]}`)})
}

// Each case would take 2^200 steps if every level tried its variants afresh.
func TestDeepUnionsTakeNoExponentialTime(t *testing.T) {
	for _, c := range []struct{ open, leaf, close, want string }{
		{`{"next":`, `{"tail":[true]}`, `,"tail":[300]}`, "Wide"},
		{`{"next":`, `{"tail":[true]}`, `,"tail":[true]}`, "Unknown"},
		{`[`, `true`, `]`, "List"},
	} {
		text := strings.Repeat(c.open, 200) + c.leaf + strings.Repeat(c.close, 200)
		wantVariant[Chain](t, text, c.want)
		wantRoundTrip[Chain](t, text)
	}
	wantUnreadable[Chain](t, "not valid JSON", strings.Repeat(`{"next":`, 200)+"x")
}

func TestAUnionThatIsItsOwnVariantEnds(t *testing.T) {
	wantVariant[SelfUnion](t, `"a"`, "Text")
	wantVariant[SelfUnion](t, `7`, "Around")
	wantVariant[SelfUnion](t, `true`, "Unknown")
	wantVariant[SelfUnion](t, `{"kind":"self"}`, "Unknown")
}

// embedded is a user's type: JSON inside a JSON string.
type embedded struct{ wire.Value }

func (e *embedded) UnmarshalJSON(data []byte) error {
	var text string
	if err := wire.Unmarshal(data, &text); err != nil {
		return err
	}
	return wire.Unmarshal([]byte(text), &e.Value)
}

func TestAUsersTypeThatFailsFallsBackWhateverItsError(t *testing.T) {
	wantVariant[Either[*embedded, *bool]](t, `"[1]"`, "First")
	wantVariant[Either[*embedded, *bool]](t, `"[1"`, "Unknown")
}
