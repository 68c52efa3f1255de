package extension_test

import (
	"testing"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/extension"
	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/naming"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

func TestLimitsKeepTheOrderAndJSONNamesOfTheSettingsInTheLock(t *testing.T) {
	const text = "x-sturdy-connection: {maxjsondepth: 9, KeepCookies: false, RequestsPerSecond: 2.5, MaxConcurrentRequests: 1000}"
	var report diag.List
	var client model.Client
	extension.Reader{Report: &report}.Apply(&client, tree.Parse("api.yaml", []byte(text), &report), nil)
	const want = "MaxConcurrentRequests:1000,RequestsPerSecond:2.5,MaxJsonDepth:9,KeepCookies:false"
	if got, _ := naming.LockOf(&client).Entries[0].Fact(naming.FactLimits); got != want || report.Failed() {
		t.Errorf("got %s and %v, want %s", got, report.Grouped(), want)
	}
}
