package odata

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire"
)

// The reasons that [errors.Is] finds in the error of a write.
var (
	// ErrConflict means that the entity has changed since its ETag was read. Read it again, and
	// decide whether the write still applies.
	ErrConflict = errors.New("the entity has changed since it was read")
	// ErrETagRequired means that the service refuses a write without IfMatch.
	ErrETagRequired = errors.New("the service wants the entity's ETag; set IfMatch to odata.ETagOf the entity")
)

// Error is the error document of an OData service. [errors.As] finds it in the error of a call.
type Error struct {
	// Code is the service's own, such as SAP's message class and number.
	Code, Message string
	// Target names the property or parameter that is at fault, if the service says.
	Target  string
	Details []Detail
	// TransactionID finds the error in the log of SAP Gateway.
	TransactionID string
}

// Detail is one more message of an [Error].
type Detail struct {
	Code     string `xml:"code"`
	Message  string `xml:"message"`
	Target   string `xml:"target"`
	Severity string `xml:"severity"`
}

// Error returns the code and the message, followed by the details that say something else.
func (e *Error) Error() string {
	texts := []string{strings.Trim(e.Code+": "+e.Message, ": ")}
	for _, detail := range e.Details {
		if detail.Message != "" && detail.Message != e.Message {
			texts = append(texts, detail.Message)
		}
	}
	return strings.Join(texts, "; ")
}

// ParseError reads an error document in the JSON of any version, or in XML. It returns nil for any
// other body. Only the runtime calls it.
func ParseError(body []byte) *Error {
	var e *Error
	if body = bytes.TrimLeft(body, "\uFEFF \t\r\n"); bytes.HasPrefix(body, []byte("<")) {
		e = parseXMLError(body)
	} else {
		e = parseJSONError(body)
	}
	if e.Code == "" && e.Message == "" {
		return nil
	}
	return e
}

func parseXMLError(body []byte) *Error {
	var document struct {
		XMLName       xml.Name `xml:"error"`
		Detail                 // the code, message and target
		Details       []Detail `xml:"details>detail"`
		InnerDetails  []Detail `xml:"innererror>errordetails>errordetail"`
		TransactionID string   `xml:"innererror>transactionid"`
	}
	_ = xml.Unmarshal(body, &document) // a body that was cut short still has its start
	return &Error{document.Code, document.Message, document.Target, append(document.Details, document.InnerDetails...), document.TransactionID}
}

func parseJSONError(body []byte) *Error {
	document, _ := wire.ParseValue(string(body)) // anything else has no fields
	if v3 := valueAt(document, "odata.error"); !v3.IsZero() {
		document = v3
	} else {
		document = valueAt(document, "error")
	}
	top := detailOf(document)
	e := &Error{Code: top.Code, Message: top.Message, Target: top.Target}
	e.TransactionID = cmp.Or(textAt(document, "innererror", "transactionid"), textAt(document, "innererror", "ErrorDetails", "@SAP__common.TransactionId"))
	details, _ := valueAt(document, "details").AsArray()
	innerDetails, _ := valueAt(document, "innererror", "errordetails").AsArray()
	for _, detail := range append(details, innerDetails...) {
		e.Details = append(e.Details, detailOf(detail))
	}
	return e
}

func detailOf(v wire.Value) Detail {
	return Detail{
		Code:     textAt(v, "code"),
		Message:  cmp.Or(textAt(v, "message"), textAt(v, "message", "value")),
		Target:   cmp.Or(textAt(v, "target"), textAt(v, "propertyref")),
		Severity: cmp.Or(textAt(v, "severity"), textAt(v, "@SAP__common.Severity")),
	}
}

func valueAt(v wire.Value, path ...string) wire.Value {
	found, _ := wire.FieldAt(v, path).(wire.Value)
	return found
}

func textAt(v wire.Value, path ...string) string {
	text, _ := valueAt(v, path...).AsString() // an object has no text
	return text
}
