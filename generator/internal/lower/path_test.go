package lower_test

import (
	"fmt"
	"testing"

	"github.com/sturdy/sturdy/generator/internal/naming"
)

func TestADeclaredPathParameterIsFilledInHoweverItIsSpelled(t *testing.T) {
	for path, want := range map[string]string{
		"/a/:id":             "/a/{id}",
		"/a/:id.json":        "/a/{id}.json",
		"/:id/:taskUid":      "/{id}/{taskUid}",
		"/:id-:task-uid":     "/{id}-{taskUid}",
		"/:id/:task_uid":     "/{id}/{taskUid}",
		"/a/:id:cancel":      "/a/{id}:cancel",
		"/<id>/<int:id>":     "/{id}/{id}",
		"/[id]/*taskUid":     "/{id}/{taskUid}",
		"/{{id}}/{:taskUid}": "/{id}/{taskUid}",
		"/{id:[0-9]{3}}/a":   "/{id}/a",
		"/{id}/b/:id":        "/{id}/b/{id}",

		"/things/{id}:cancel":  "/things/{id}:cancel",
		"/things/{id}:taskUid": "/things/{id}:taskUid",
		"/{id}/jcr:id":         "/{id}/jcr:id",
		"/a/:idle/:id_type":    "/a/:idle/:id_type",
	} {
		client, _ := example{paths: fmt.Sprintf("%q: {parameters: [{name: id, in: path}], get: {parameters: [{name: taskUid, in: path}]}}", path)}.lower(t)
		if got := client.Operations[0].Path; got != want {
			t.Errorf("%s becomes %s, want %s", path, got, want)
		}
	}
}

func TestAMethodIsNamedAfterAColonPlaceholderAsAfterAnyOther(t *testing.T) {
	client, _ := example{paths: `"/tags/:id": {get: {parameters: [{name: id, in: path}]}}`}.lower(t)
	if err := naming.Assign(client); err != nil || client.Operations[0].Name != "GetTagsByID" {
		t.Errorf("got %s, %v", client.Operations[0].Name, err)
	}
}
