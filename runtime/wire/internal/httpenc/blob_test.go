package httpenc_test

import (
	"encoding/base64"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/runtime/wire"
)

type Scan struct {
	Kind    string     `json:"kind"`
	Content []byte     `json:"content"`
	Extra   wire.Extra `json:"-" wire:"extra"`
}

type Document struct {
	Scan    *Scan      `wire:"variant,when=scan"`
	Unknown wire.Value `wire:"unknown,by=kind"`
}

func TestLargeBytesAreSentAsBase64WhateverTheSizeOfAReadIs(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for size := 100_000; size < 100_003; size++ {
		content := make([]byte, size)
		_, _ = random.Read(content)
		text := `"` + base64.StdEncoding.EncodeToString(content) + `"`
		for want, body := range map[string]any{
			text:                                     content,
			`[` + text + `,"eA==",` + text + `]`:     [][]byte{content, []byte("x"), content},
			`{"kind":"","content":` + text + `}`:     Scan{Content: content},
			`{"kind":"scan","content":` + text + `}`: Document{Scan: &Scan{Content: content}},
		} {
			r := mustEncode(t, "/", tagged{`body:"application/json"`, body})
			wantReplay(t, r, want)
			for _, readSize := range []int{1, 7, 4096, 4099} {
				again, _ := r.GetBody()
				var got strings.Builder
				_, err := io.CopyBuffer(&got, struct{ io.Reader }{again}, make([]byte, readSize))
				if err != nil || got.String() != want {
					t.Errorf("a %T of %d bytes differs when read %d bytes at a time; error %v", body, size, readSize, err)
				}
			}
		}
	}
}
