package sourcetest_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/sourcetest"
)

type idParams struct {
	ID int `path:"id"`
}

// BenchmarkReplay reads a recording, and makes each of its requests once.
func BenchmarkReplay(b *testing.B) {
	getByID := &source.Op[*idParams, *row]{Name: "GetByID", Method: "GET", Path: "/rows/{id}", Responses: anyJSON}
	for _, traffic := range []struct {
		name  string
		entry func(i int, body string) string
		call  func(b *testing.B, conn *source.Conn, i int) string
	}{
		{
			"paths",
			func(i int, body string) string { return entry("GET", fmt.Sprint("/api/rows/", i), 200, body) },
			func(b *testing.B, conn *source.Conn, i int) string { return rowOf(b, conn, getByID, &idParams{i}) },
		},
		{
			"queries",
			func(i int, body string) string {
				return entry("GET", fmt.Sprint("/api/row?api_key=REDACTED5f0c2a91be47&at=", i), 200, body)
			},
			func(b *testing.B, conn *source.Conn, i int) string {
				return rowOf(b, conn, getRow, &searchParams{At: new(int64(i))})
			},
		},
		{
			"bodies",
			func(i int, body string) string {
				return entry("POST", "/api/search", 200, body, fmt.Sprintf(`"postData": {"text": "{\"tag\": \"%d\"}"}`, i))
			},
			func(b *testing.B, conn *source.Conn, i int) string {
				return rowOf(b, conn, findRow, &bodyParams{map[string]string{"tag": strconv.Itoa(i)}})
			},
		},
		{
			"repeats",
			func(_ int, body string) string { return entry("GET", "/api/row", 200, body) },
			func(b *testing.B, conn *source.Conn, _ int) string { return rowOf(b, conn, getRow, nil) },
		},
	} {
		for _, requests := range []int{10, 1000, 10_000} {
			b.Run(fmt.Sprint(traffic.name, "/", requests), func(b *testing.B) {
				entries := make([]string, requests)
				for i := range entries {
					entries[i] = traffic.entry(i, fmt.Sprintf(`{"n": %d}`, i))
				}
				file := harFile(b, entries...)
				for b.Loop() {
					fake := sourcetest.New(b).Replay(file)
					conn := connectTo(b, fake.Config(), fake.Option())
					for i := range requests {
						expect.Equal(b, "row", traffic.call(b, conn, i), strconv.Itoa(i))
					}
				}
			})
		}
	}
}
