package wire

import (
	"slices"
	"unsafe"
)

// maxGuessing bounds the guesses inside one another, as each may read its value twice.
const maxGuessing = 8

// guess reads a value as the variant that a hint names, and keeps that only if rating
// would choose the same. One wrong guess at an array or an object ends such guessing
// for the document, or each level could double the time.
func (d *decoder) guess(p *plan, dst unsafe.Pointer) (kept bool, failure *fault) {
	m, first := p.model(), d.Peek()
	start, kind := d.here(), kindOf(first)
	h, nested := &m.sole[kind], kind >= KindArray
	if nested && (d.misguessed || d.guessing == maxGuessing) {
		return false, nil
	}
	if kind == KindObject && m.telltales != nil {
		h = d.firstHint(m.telltales)
		d.seek(start)
	}
	if h == nil || h.variant == nil {
		return false, nil
	}
	at := unsafe.Add(dst, h.variant.offset)
	d.lenient = false
	d.guessing++
	failure = d.peeked(first, h.variant.plan, at)
	d.guessing--
	switch {
	case failure == nil && (!nested || !h.isContested(at) && (!d.lenient || d.wouldFit(h.variant, start, kind))):
		return true, nil
	case failure != nil && failure.fatal():
		return false, failure
	}
	d.misguessed = d.misguessed || nested
	p.at(dst).SetZero()
	d.seek(start)
	return false, nil
}

// isContested reports whether the object that was read to at may fit a rival too.
func (h *hint) isContested(at unsafe.Pointer) bool {
	if h.unless == nil {
		return false
	}
	extra := *(*Extra)(unsafe.Add(*(*unsafe.Pointer)(at), h.variant.plan.elem.model().other.offset))
	return extra != nil && slices.ContainsFunc(h.unless, func(name string) bool { _, held := extra[name]; return held })
}

// wouldFit rates the value that has just been read.
func (d *decoder) wouldFit(variant *fieldPlan, start bookmark, kind Kind) bool {
	defer d.seek(d.here())
	_, ok := d.fitOfElement(variant.plan, surveyed{start: start, kind: kind}, variant.quoted)
	return ok
}

// firstHint leaves errors of syntax to the reading that follows.
func (d *decoder) firstHint(telltales map[string]*telltale) *hint {
	for more, _ := d.Open(); more; more, _ = d.Next('}') {
		key, err := d.Key()
		if err != nil {
			return nil
		}
		t := telltales[string(key)]
		if t != nil && t.variant != nil {
			return &t.hint
		}
		d.Peek()
		start := d.Pos
		if d.Skip() != nil {
			return nil
		}
		if t != nil {
			if h := t.byValue[string(d.Data[start:d.Pos])]; h != nil {
				return h
			}
		}
	}
	return nil
}
