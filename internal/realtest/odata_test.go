//go:build real && unix

package realtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/corpus"
	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/internal/servers"
)

func testdata(name string) string {
	return filepath.Join(root, "internal", "realtest", "testdata", name)
}

// startMockserver serves the metadata.xml and the entities in a directory, and returns the service's URL.
func startMockserver(t *testing.T, dir string) string {
	t.Helper()
	prefix := os.Getenv("STURDY_FE_MOCKSERVER")
	installed := filepath.Join(fromRoot(prefix), "node_modules", "@sap-ux", "fe-mockserver-core")
	if !exists(installed) {
		t.Fatalf("@sap-ux/fe-mockserver-core is not installed in STURDY_FE_MOCKSERVER=%q; copy package.json and package-lock.json from %s "+
			"to a directory that all users can read, run npm ci --ignore-scripts there, and set the variable to it", prefix, testdata("fe-mockserver"))
	}
	server := servers.New(t, "node")
	entities, err := filepath.Glob(filepath.Join(dir, "*.json"))
	check(t, err)
	for _, file := range append(entities, filepath.Join(dir, "metadata.xml"), testdata("fe-mockserver/server.js")) {
		data, err := os.ReadFile(file)
		check(t, err)
		server.WriteFile(filepath.Base(file), data)
	}
	port := servers.FreePorts(t, 1)[0]
	url := "http://127.0.0.1:" + port + "/service"
	server.Start(url+"/$metadata", "server.js", installed, port)
	return url
}

func TestODataWorksFromMetadataAlone(t *testing.T) {
	for _, name := range []string{"odata-v2", "odata-v4"} {
		t.Run(name, func(t *testing.T) {
			c := client{dir: filepath.Join(root, ".cache", "realtest", name)}
			check(t, errors.Join(os.RemoveAll(c.dir), os.CopyFS(c.dir, os.DirFS(testdata("odata"))), os.CopyFS(c.dir, os.DirFS(testdata(name)))))
			url := startMockserver(t, c.dir)
			t.Setenv("SUITE_URL", url)
			check(t, os.WriteFile(filepath.Join(c.dir, "server.json"), fmt.Appendf(nil, `{"BaseUrl": %q}`, url), 0o666))
			c.run(t, "tool", "sturdy", "init", "metadata.xml", "--out", ".", "--package", "api")
			c.run(t, "tool", "sturdy", "probe", "--connection", "server.json")
			c.run(t, "generate", ".")
			c.runSuite(t)
			collectWithNewConnector(t, c, url)
		})
	}
}

// collectWithNewConnector runs the connector that sturdy init writes, unchanged.
func collectWithNewConnector(t *testing.T, beside client, url string) {
	c := client{dir: filepath.Join(beside.dir, "connector")}
	check(t, os.Mkdir(c.dir, 0o777))
	c.run(t, "tool", "sturdy", "init", "../metadata.xml", "--connector", "--out", "plant")
	c.run(t, "generate", "./...")
	c.run(t, "test", "-count=1", ".")
	c.run(t, "build", "-o", "connector")
	cmd := exec.CommandContext(t.Context(), filepath.Join(c.dir, "connector"), "run")
	cmd.Dir, cmd.Stderr, cmd.Env = c.dir, t.Output(), []string{"PLANT_URL=" + url, "PLANT_USER=plant", "PLANT_PASSWORD=not-checked"}
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test kills it
	var records string
	expect.Eventually(t, "each machine arrives", func() bool {
		files, err := filepath.Glob(filepath.Join(c.dir, "out", "*.jsonl"))
		if check(t, err); files != nil {
			text, err := os.ReadFile(files[0])
			check(t, err)
			records = string(text)
		}
		return strings.Count(records, "\n") >= 3
	})
	for _, part := range []string{`"Pump"`, `"Miller's mill"`, "Kühler", "1250.50", "9007199254740991"} {
		expect.Equal(t, "the records have "+part, strings.Contains(records, part), true)
	}
}

func TestEveryEntitySetOfARealServiceIsRead(t *testing.T) {
	// The server generates letters for a key that is an Int16, a Decimal or a Single, so it is given those entities.
	const orderLine = `[{"OrderID": 1, "ProductID": 2, "UnitPrice": "14.50", "Quantity": 3, "Discount": 0.25}]`
	for name, given := range map[string][]string{"v2-gwsample-basic.xml": nil, "v4-northwindmodel.xml": {"Invoices", "Order_Details_Extendeds"}} {
		t.Run(name[:2], func(t *testing.T) {
			spec, file := fromArchive(t, "metadata", name), filepath.Join(t.TempDir(), "metadata.xml")
			check(t, os.WriteFile(file, spec, 0o666))
			for _, set := range given {
				check(t, os.WriteFile(filepath.Join(filepath.Dir(file), set+".json"), []byte(orderLine), 0o666))
			}
			metadata, err := corpus.Spec{File: file}.Metadata()
			check(t, err)
			c, sets, methods := generate(t, "odata-sets", spec), metadata.Lists(), map[string]string{}
			for _, op := range c.Operations {
				if sets[op.Key] {
					methods[op.Path] = op.Name
				}
			}
			if len(methods) != len(sets) {
				t.Fatalf("the client lists %v, want %v", methods, sets)
			}
			lists, err := json.Marshal(methods)
			check(t, err)
			t.Setenv("SUITE_LISTS", string(lists))
			t.Setenv("SUITE_URL", startMockserver(t, filepath.Dir(file)))
			c.runSuite(t)
		})
	}
}
