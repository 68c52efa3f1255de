package generator

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/config"
	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/output"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/templates"
)

// maxMendRounds bounds the work on a spec in which each mend reveals another fault. Most specs need
// two or three rounds.
const maxMendRounds = 25

// mending is what "sturdy init" does about the mistakes in a spec.
type mending struct {
	mends []spec.Mend
	// overlay has no content if no mend needs an overlay.
	overlay output.File
}

// mendSpec works around the faults of a spec, and adds the new overlay and exclusions to cfg. It
// writes nothing, and returns nil after recording an error.
func mendSpec(cfg *Config, report *diag.List) *mending {
	m := &mending{overlay: output.File{Name: newOverlayName(cfg.Spec)}}
	for range maxMendRounds {
		mends := spec.FindMends(cfg.Spec, *cfg, report)
		if report.Failed() {
			return nil
		}
		if mends == nil {
			break
		}
		m.mends = append(m.mends, mends...)
		for _, mend := range mends {
			cfg.Exclude = append(cfg.Exclude, mend.Exclude...)
		}
		if !slices.ContainsFunc(mends, func(mend spec.Mend) bool { return mend.Actions != nil }) {
			continue
		}
		if m.overlay.Content == nil {
			cfg.Overlays = append(slices.Clip(cfg.Overlays), m.overlay.Name)
		}
		var err error
		m.overlay.Content, err = templates.Render("overlay.yaml", map[string]any{"Spec": filepath.Base(cfg.Spec), "Mends": m.mends})
		if err != nil {
			report.Errorf(diag.Position{File: m.overlay.Name}, "%v", err)
			return nil
		}
		cfg.UnsavedOverlays = map[string][]byte{m.overlay.Name: m.overlay.Content}
	}
	return m
}

// newOverlayName returns a name in the working directory that no file has yet.
func newOverlayName(specFile string) string {
	stem := strings.TrimSuffix(filepath.Base(specFile), filepath.Ext(specFile))
	name := stem + ".overlay.yaml"
	for n := 2; exists(name); n++ {
		name = stem + ".overlay" + strconv.Itoa(n) + ".yaml"
	}
	return name
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// record adds the overlay and the exclusions to a client in sturdy.yaml, each with its reason.
func (m *mending) record(file *config.File, client int) error {
	var overlays, exclusions []config.Entry
	if m.overlay.Content != nil {
		overlays = []config.Entry{{Value: m.overlay.Name, Comment: "works around mistakes in the spec"}}
	}
	for _, mend := range m.mends {
		for _, selector := range mend.Exclude {
			reason := filepath.ToSlash(mend.Positions[0].String()) + ": " + mend.Problem
			exclusions = append(exclusions, config.Entry{Value: selector.Pattern, Comment: reason})
		}
	}
	if err := file.AppendItems(client, []string{"overlays"}, overlays); err != nil {
		return err
	}
	return file.AppendItems(client, []string{"exclude", config.ByOperation}, exclusions)
}

// notes describes each mend in the form of a diagnostic.
func (m *mending) notes() []*Diagnostic {
	var notes diag.List
	for _, mend := range m.mends {
		for _, position := range mend.Positions {
			notes.Add(&Diagnostic{Position: position, Severity: "mended", Message: mend.Problem + " " + mend.Remedy})
		}
	}
	return notes.Grouped()
}
