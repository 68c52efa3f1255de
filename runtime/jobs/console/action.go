package console

import (
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/runtime/jobs"
)

// The values of "do" in a form. Its "of" is the subject, and its address the page to return to.
const (
	doSave      = "save"
	doReset     = "reset"
	doRun       = "run"
	doSend      = "send"
	doResend    = "resend"
	doResendAll = "resend-all"
	doDiscard   = "discard"
)

func (v *visit) post() {
	if err := v.r.ParseForm(); err != nil {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			v.refuse(http.StatusRequestEntityTooLarge, "Too large", "The form is too large. Nothing was changed.")
		} else {
			v.notUnderstood()
		}
		return
	}
	ctx, sent := v.r.Context(), v.r.PostForm
	do, of, batch := sent.Get("do"), subject(sent.Get("of")), sent.Get("batch")
	switch kind, name := of.split(); {
	case do == doSave || do == doReset:
		v.changeSettings(do, of)
	case do == doRun && kind == inputKind:
		v.finish(v.node.RunNow(ctx, name), do, of)
	case do == doSend && kind == outputKind:
		v.finish(v.node.SendNow(ctx, name), do, of)
	case do == doResend && kind == outputKind:
		v.finish(v.node.Resend(ctx, name, batch), do, of, "batch", batch)
	case do == doResendAll && kind == outputKind:
		n, err := v.node.ResendAll(ctx, name)
		v.finish(err, do, of, "batches", strconv.FormatInt(n, 10))
	case do == doDiscard && kind == outputKind && sent.Get("confirmed") == "yes":
		v.finish(v.node.Discard(ctx, name, batch), do, of, "batch", batch)
	default:
		v.notUnderstood()
	}
}

func (v *visit) notUnderstood() {
	v.refuse(http.StatusBadRequest, "Not understood", "This is not a form of the console. Nothing was changed.")
}

func (v *visit) changeSettings(do string, of subject) {
	ctx, sent := v.r.Context(), v.r.PostForm
	revision, err := strconv.ParseInt(sent.Get("revision"), 10, 64)
	if err != nil {
		v.notUnderstood()
		return
	}
	settings, err := v.node.Settings(ctx)
	if err != nil {
		v.cannotRead(err)
		return
	}
	e := editorOf(v.node, settings, of)
	if e == nil {
		v.notFound()
		return
	}
	v.place = place{page: of.page()}
	d := &draft{revision: revision}
	var change []string
	if do == doSave {
		d.typed = sent
		change, d.err = e.save(ctx, revision, sent)
	} else {
		change, d.err = e.reset(ctx, revision, sent.Get("key"))
	}
	switch _, invalid := errors.AsType[*jobs.SettingError](d.err); {
	case invalid:
		v.show(http.StatusUnprocessableEntity, feedback{of: of, draft: d})
	case errors.Is(d.err, jobs.ErrConflict):
		v.show(http.StatusConflict, feedback{of: of, draft: d})
	case errors.Is(d.err, errUnchanged):
		seeOther(v.w, v.place.link("done", unchanged, "of", string(of)))
	default:
		v.finish(d.err, do, of, "change", strings.Join(change, "; "))
	}
}

// finish logs an action with its details, which are keys and values in turn, and answers it.
func (v *visit) finish(err error, do string, of subject, details ...string) {
	log := v.log.With("operator", v.operator, "action", do, "of", string(of))
	confirmation := []string{"done", do, "of", string(of)}
	for i := 0; i+1 < len(details); i += 2 {
		log = log.With(details[i], details[i+1])
	}
	if do == doResendAll {
		confirmation = append(confirmation, details...)
	}
	switch {
	case err == nil:
		log.Info("console: an operator made a change")
		seeOther(v.w, v.place.link(confirmation...))
	case !errors.Is(err, jobs.ErrNotFound):
		log.Error("console: an operator's change failed", "error", err)
		// A commit can report a failure and yet have taken effect.
		v.refuse(http.StatusServiceUnavailable, "The job store failed",
			"Your change may not have been made. Look at the page again before you repeat it. The connector's log has the reason.")
	case do == doResend || do == doDiscard:
		v.show(http.StatusNotFound, feedback{of: of, notice: &notice{troubled, batchGone}})
	default:
		v.notFound()
	}
}
