package console

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/runtime/jobs"
)

// The values of the form field "do". The field "of" names the subject, and the form's URL is the page
// to return to.
const (
	doSave      = "save"
	doReset     = "reset"
	doRun       = "run"
	doSend      = "send"
	doResend    = "resend"
	doResendAll = "resend-all"
	doDiscard   = "discard"

	doRetryKeys      = "retry-keys"
	doBackfill       = "backfill"
	doCancelBackfill = "cancel-backfill"
)

func (req *request) post() {
	if err := req.r.ParseForm(); err != nil {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			req.showError(http.StatusRequestEntityTooLarge, "Too large", "The form is too large. Nothing was changed.")
		} else {
			req.notUnderstood()
		}
		return
	}
	ctx, sent := req.r.Context(), req.r.PostForm
	do, of, batch := sent.Get("do"), subject(sent.Get("of")), sent.Get("batch")
	req.location, req.submission = req.location.showing(of), req.submissions.find(sent)
	req.submission.Lock()
	defer req.submission.Unlock()
	switch kind, name := of.split(); {
	case req.submission.confirmation != nil:
		req.location = req.submission.location
		req.confirm(req.submission.confirmation)
	case do == doSave || do == doReset:
		req.changeSettings(do, of)
	case do == doRun && kind == inputKind:
		req.finish(req.node.RunNow(ctx, name), do, of)
	case (do == doRetryKeys || do == doBackfill || do == doCancelBackfill) && kind == inputKind:
		req.changeKeys(do, of)
	case do == doSend && kind == outputKind:
		req.finish(req.node.SendNow(ctx, name), do, of)
	case do == doResend && kind == outputKind:
		req.finish(req.node.Resend(ctx, name, batch), do, of, "batch", batch)
	case do == doResendAll && kind == outputKind:
		n, err := req.node.ResendAll(ctx, name)
		req.finish(err, do, of, "batches", strconv.FormatInt(n, 10))
	case do == doDiscard && kind == outputKind && sent.Get("confirmed") == "yes":
		req.finish(req.node.Discard(ctx, name, batch), do, of, "batch", batch)
	default:
		req.notUnderstood()
	}
}

func (req *request) notUnderstood() {
	req.showError(http.StatusBadRequest, "Not understood", "This is not a form of the console. Nothing was changed.")
}

func (req *request) changeSettings(do string, of subject) {
	ctx, sent := req.r.Context(), req.r.PostForm
	revision, err := strconv.ParseInt(sent.Get("revision"), 10, 64)
	if err != nil {
		req.notUnderstood()
		return
	}
	settings, err := req.node.Settings(ctx)
	if err != nil {
		req.logStoreOutage(err)
		req.storeFailed("The job store cannot be read", "Nothing was changed.")
		return
	}
	e := editorOf(req.node, settings, of)
	if e == nil {
		req.notFound()
		return
	}
	req.location = req.location.on(of.page()).showing(of)
	rejected := &rejectedForm{revision: revision}
	var change []string
	if do == doSave {
		rejected.typed = sent
		change, rejected.err = e.save(ctx, revision, sent)
	} else {
		change, rejected.err = e.reset(ctx, revision, sent.Get("key"))
	}
	switch _, invalid := errors.AsType[*jobs.SettingError](rejected.err); {
	case invalid:
		req.show(http.StatusUnprocessableEntity, actionResult{of: of, rejected: rejected})
	case errors.Is(rejected.err, jobs.ErrConflict):
		req.show(http.StatusConflict, actionResult{of: of, rejected: rejected})
	case errors.Is(rejected.err, errUnchanged):
		req.confirm(url.Values{"done": {unchanged}, "of": {string(of)}})
	default:
		req.finish(rejected.err, do, of, "change", strings.Join(change, "; "))
	}
}

// A failedForm sends the fields of an action once more.
type failedForm struct {
	Action string
	Fields url.Values
}

// storeFailed reports that an action failed in the store. It keeps what was typed or ticked.
func (req *request) storeFailed(title, outcome string) {
	p, advice := req.newPage(title), "Look at the page again before you repeat it."
	switch sent := req.r.PostForm; sent.Get("do") {
	case doSave:
		p.UnsavedForm, advice = unsavedForm(sent), "The form holds what you typed, and it is safe to save it again."
	case doRetryKeys, doBackfill, doCancelBackfill:
		p.FailedForm, advice = &failedForm{req.location.link(), sent}, "You can try again with the same keys."
	}
	p.ErrorMessage = outcome + " " + advice + " The connector's log has the reason."
	render(req.w, http.StatusServiceUnavailable, "page", p)
}

// finish logs an action and responds to it. details holds alternating keys and values.
func (req *request) finish(err error, do string, of subject, details ...string) {
	log := req.log.With("operator", req.operator, "action", do, "of", string(of))
	confirmation := url.Values{"done": {do}, "of": {string(of)}}
	for i := 0; i+1 < len(details); i += 2 {
		if log = log.With(details[i], details[i+1]); details[i] == "batches" || details[i] == "keys" {
			confirmation.Set("count", details[i+1])
		}
	}
	switch {
	case err == nil:
		log.Info("console: an operator made a change")
		req.confirm(confirmation)
	case !errors.Is(err, jobs.ErrNotFound):
		log.Error("console: an operator's change failed", "error", cmp.Or(req.sessionCheckErr, err))
		// A commit can report a failure and yet have taken effect.
		req.storeFailed("The job store failed", "Your change may not have been made.")
	case do == doResend || do == doDiscard:
		req.show(http.StatusNotFound, actionResult{of: of, notice: &notice{Severity: warning, Text: batchGone}})
	default:
		req.notFound()
	}
}
