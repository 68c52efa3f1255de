package ntlm_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"net"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/sturdy/sturdy/runtime/auth/internal/authtest"
)

// The password of the examples in MS-NLMP, section 4.2, and its NT hash.
const rightPassword, rightHash = "Password", "a4f49c406510bdcab6824ee7c30fd852"

// An iis verifies NTLMv2 as MS-NLMP 3.3.2 specifies. Like IIS, it keeps the state of a handshake
// per connection.
type iis struct {
	*authtest.Server
	name, hash  string
	perRequest  bool
	publicHEAD  bool
	disconnects int // how many more times to close the connection after a challenge

	challenges    map[net.Conn][]byte
	authenticated map[net.Conn]bool
	// unchallenged counts the final messages that came on a connection without a challenge.
	handshakes, failedLogins, unchallenged int
}

func newIIS(t *testing.T) *iis {
	s := &iis{name: "NTLM", hash: rightHash, challenges: map[net.Conn][]byte{}, authenticated: map[net.Conn]bool{}}
	s.Server = authtest.NewServer(t, s.handle)
	return s
}

func (s *iis) handle(r *authtest.Request, header http.Header) (int, string) {
	conn := r.Conn
	encoded, ours := strings.CutPrefix(r.Header.Get("Authorization"), s.name+" ")
	message, _ := base64.StdEncoding.DecodeString(encoded)
	challenge := s.challenges[conn]
	delete(s.challenges, conn)
	header.Set("WWW-Authenticate", s.name)
	switch {
	case s.publicHEAD && r.Method == http.MethodHead:
		return http.StatusOK, ""
	case !ours:
		s.authenticated[conn] = s.authenticated[conn] && !s.perRequest
	case message[8] == 1:
		s.challenges[conn], s.authenticated[conn] = []byte(rand.Text()[:8]), false
		header.Set("WWW-Authenticate", s.name+" "+base64.StdEncoding.EncodeToString(challengeMessage(s.challenges[conn])))
		if s.disconnects--; s.disconnects >= 0 {
			header.Set("Connection", "close")
		}
	case challenge == nil:
		s.unchallenged++
		s.authenticated[conn] = false
	case s.verify(challenge, message):
		s.handshakes++
		s.authenticated[conn] = true
	default:
		s.failedLogins++
	}
	if !s.authenticated[conn] || strings.HasPrefix(r.URL.Path, "/tags/forbidden") {
		return http.StatusUnauthorized, ""
	}
	return http.StatusOK, ""
}

func challengeMessage(challenge []byte) []byte {
	const unicodeAndNTLM = 0x201
	message := make([]byte, 48)
	copy(message, "NTLMSSP\x00\x02")
	binary.LittleEndian.PutUint32(message[20:], unicodeAndNTLM)
	copy(message[24:], challenge)
	return message
}

func (s *iis) verify(challenge, message []byte) bool {
	field := func(at int) []byte {
		return message[binary.LittleEndian.Uint32(message[at+4:]):][:binary.LittleEndian.Uint16(message[at:])]
	}
	mac := func(key []byte, parts ...[]byte) []byte {
		h := hmac.New(md5.New, key)
		h.Write(bytes.Join(parts, nil))
		return h.Sum(nil)
	}
	hash, _ := hex.DecodeString(s.hash)
	user, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String("OPERATOR")
	response, domain := field(20), field(28)
	return hmac.Equal(response[:16], mac(mac(hash, []byte(user), domain), challenge, response[16:]))
}

func (s *iis) wantCounts(handshakes, failed, unchallenged int) {
	s.T.Helper()
	s.WithLock(func() {
		if s.handshakes > handshakes || s.failedLogins != failed || s.unchallenged != unchallenged {
			s.T.Errorf("%d handshakes, %d failed and %d unchallenged; want at most %d, %d and %d",
				s.handshakes, s.failedLogins, s.unchallenged, handshakes, failed, unchallenged)
		}
	})
}
