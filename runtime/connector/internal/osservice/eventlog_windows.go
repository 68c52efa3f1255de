package osservice

import (
	"regexp"
	"strings"
)

// An eventWriter makes each write an event, of the level that slog has written in it. Other text is an
// error.
type eventWriter struct {
	log interface {
		Info(id uint32, text string) error
		Warning(id uint32, text string) error
		Error(id uint32, text string) error
	}
}

var slogLevel = regexp.MustCompile(`^(?:time=\S+ level=|\{"time":"[^"]*","level":")([A-Z]+)`)

// maxEventBytes stays under the 31,839 characters beyond which Windows refuses an event.
const maxEventBytes = 30_000

func (w eventWriter) Write(p []byte) (int, error) {
	text := strings.ToValidUTF8(string(p[:min(len(p), maxEventBytes)]), "\uFFFD")
	text = strings.TrimSpace(strings.ReplaceAll(text, "\x00", "\uFFFD"))
	report, id := w.log.Error, uint32(3)
	switch level := slogLevel.FindStringSubmatch(text); {
	case level == nil || level[1] == "ERROR":
	case level[1] == "WARN":
		report, id = w.log.Warning, 2
	default:
		report, id = w.log.Info, 1
	}
	if err := report(id, text); err != nil {
		return 0, err
	}
	return len(p), nil
}
