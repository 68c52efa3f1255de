package api

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/realtest/must"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
)

func newMeilisearch(t *testing.T) *Client {
	meili := must.Have(New(source.Config{BaseURL: os.Getenv("SUITE_URL")}, WithBearerToken(os.Getenv("SUITE_KEY"))))
	t.Cleanup(func() { meili.Close() })
	return meili
}

// await returns once the server has done the tasks that it has accepted.
func await(t *testing.T, meili *Client) {
	for len(must.Collect(meili.TasksListAll(t.Context(), &TasksListParams{Statuses: new("enqueued,processing")}))) > 0 {
		time.Sleep(20 * time.Millisecond)
	}
}

func addDocuments(t *testing.T, meili *Client, index string, ids []int64) {
	var documents []wire.Value
	for _, id := range ids {
		documents = append(documents, must.Have(wire.ValueOf(map[string]any{"id": id, "tag": fmt.Sprint("TT-", id)})))
	}
	must.Have(meili.IndexesDocumentsCreate(t.Context(), &IndexesDocumentsCreateParams{IndexUID: index, Body: documents}))
	await(t, meili)
}

func upTo(n int64) (ids []int64) {
	for id := range n {
		ids = append(ids, id)
	}
	return ids
}

func expectIDs[T any](t *testing.T, name string, items iter.Seq2[T, error], id func(T) int64, want []int64) {
	t.Helper()
	var got []int64
	for _, item := range must.Collect(items) {
		got = append(got, id(item))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("%s: got %d items, want %d: %v", name, len(got), len(want), got)
	}
}

func idOf(document map[string]wire.Value) int64 { return must.Have(document["id"].AsInt64()) }

// The tasks come newest first, and the last cursor is 0, which is also a task's ID.
func TestIndexesAndTasksAreReadWhole(t *testing.T) {
	meili, ctx := newMeilisearch(t), t.Context()
	for i := range 41 {
		must.Have(meili.IndexesCreate(ctx, &IndexesCreateParams{Body: IndexesCreateBody{UID: fmt.Sprint(i)}}))
	}
	await(t, meili)
	expectIDs(t, "indexes", meili.IndexesListAll(ctx, nil), func(index Index) (id int64) {
		must.Have(fmt.Sscan(index.UID, &id))
		return id
	}, upTo(41))
	expectIDs(t, "tasks", meili.TasksListAll(ctx, nil), func(task Task) int64 { return task.UID }, upTo(41))
}

func TestDocumentsAreReadWholeByAnOffsetInTheQueryOrTheBody(t *testing.T) {
	meili, ctx, ids := newMeilisearch(t), t.Context(), upTo(777)
	addDocuments(t, meili, "tags", ids)
	expectIDs(t, "list", meili.IndexesDocumentsListAll(ctx, &IndexesDocumentsListParams{IndexUID: "tags"}), idOf, ids)
	expectIDs(t, "fetch", meili.IndexesDocumentsFetchAll(ctx, &IndexesDocumentsFetchParams{IndexUID: "tags"}), idOf, ids)
	expectIDs(t, "search", meili.IndexesDocumentsSearchAll(ctx, &IndexesDocumentsSearchParams{IndexUID: "tags"}),
		func(hit Hit) int64 { return idOf(hit.Extra) }, ids)
}

func TestDocumentsThatStayComeOnceWhileOthersAreDeleted(t *testing.T) {
	meili, ctx, ids := newMeilisearch(t), t.Context(), upTo(300)
	addDocuments(t, meili, "alarms", ids)
	expectIDs(t, "list", meili.IndexesDocumentsListAll(ctx, &IndexesDocumentsListParams{IndexUID: "alarms"}), idOf, ids)

	var got []int64
	for document, err := range meili.IndexesDocumentsListAll(ctx, &IndexesDocumentsListParams{IndexUID: "alarms"}) {
		if got = append(got, idOf(must.Have(document, err))); len(got)%50 == 0 {
			must.Have(meili.IndexesDocumentsRemoveOne(ctx,
				&IndexesDocumentsRemoveOneParams{IndexUID: "alarms", DocumentID: fmt.Sprint(got[len(got)-40])}))
			await(t, meili)
		}
	}
	if slices.Sort(got); !slices.Equal(got, ids) {
		t.Errorf("got %v", got)
	}
}

func TestEveryGetWorksOnTheProbedServer(t *testing.T) {
	meili := must.Have(New(source.Config{BaseURL: os.Getenv("SUITE_PROBED_URL")}, WithBearerToken(os.Getenv("SUITE_KEY"))))
	defer meili.Close()
	inputs := map[string]any{"IndexUID": "pumps", "DocumentID": "1", "TaskUID": 2, "UIDOrKey": must.Collect(meili.KeysListAll(t.Context(), nil))[0].UID}
	gets := regexp.MustCompile(`(?m)^// (\w+) calls GET `)
	called := 0
	for _, file := range must.Have(filepath.Glob("api*.go")) {
		for _, get := range gets.FindAllSubmatch(must.Have(os.ReadFile(file)), -1) {
			method := reflect.ValueOf(meili).MethodByName(string(get[1]))
			params := reflect.New(method.Type().In(1).Elem())
			for name, value := range inputs {
				if field := params.Elem().FieldByName(name); field.IsValid() {
					must.Have(0, must.Have(wire.ValueOf(value)).Decode(field.Addr().Interface()))
				}
			}
			out := method.Call([]reflect.Value{reflect.ValueOf(t.Context()), params})
			if err, _ := out[len(out)-1].Interface().(error); err != nil {
				t.Error(err)
			}
			called++
		}
	}
	if want := strings.Count(string(must.Have(os.ReadFile("spec.yaml"))), "\n    get:"); called != want {
		t.Errorf("called %d operations, and the spec has %d GETs", called, want)
	}
	if tasks := must.Collect(meili.TasksListAll(t.Context(), &TasksListParams{Limit: new(2.0)})); len(tasks) != 3 {
		t.Errorf("got %d tasks, want 3", len(tasks))
	}
	if tasks := must.Collect(meili.TasksListAll(t.Context(), &TasksListParams{Statuses: new("canceled")})); len(tasks) != 0 {
		t.Errorf("got %d canceled tasks", len(tasks))
	}
}
