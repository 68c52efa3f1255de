package auth_test

import (
	"net/http"
	"testing"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/auth/internal/authtest"
	"github.com/sturdy/sturdy/runtime/source"
)

type noContent struct{}

func (noContent) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, nil
}

func BenchmarkCall(b *testing.B) {
	for name, option := range map[string]source.Option{
		"none":  nil,
		"basic": source.WithAuth(auth.Basic("operator", rightPassword)),
		"func":  source.WithAuth(auth.BearerFunc(authtest.NewVault(rightPassword).Key)),
		"query": source.WithAuth(auth.QueryKey("key", rightPassword)),
	} {
		b.Run(name, func(b *testing.B) {
			c := authtest.Connect(b, source.Config{BaseURL: "http://plant.test"}, source.WithTransport(noContent{}), option)
			b.ReportAllocs()
			for b.Loop() {
				if err := c.Read("a"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
