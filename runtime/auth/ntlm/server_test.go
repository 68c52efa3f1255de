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

	"github.com/sturdy/sturdy/runtime/auth/internal/plant"
)

// The password of the examples in MS-NLMP, section 4.2, and its NT hash.
const right, rightHash = "Password", "a4f49c406510bdcab6824ee7c30fd852"

// An iis checks NTLMv2 as MS-NLMP 3.3.2 says, and like IIS keeps the state of a
// handshake with the connection.
type iis struct {
	*plant.Server
	name, hash string
	perRequest bool
	openToHEAD bool
	hangUps    int // challenges after which to close the connection

	challenges map[net.Conn][]byte
	signedIn   map[net.Conn]bool
	// strays are responses that came on a connection without a challenge.
	handshakes, failed, strays int
}

func newIIS(t *testing.T) *iis {
	s := &iis{name: "NTLM", hash: rightHash, challenges: map[net.Conn][]byte{}, signedIn: map[net.Conn]bool{}}
	s.Server = plant.Start(t, s.handle)
	return s
}

func (s *iis) handle(x *plant.Exchange, header http.Header) (int, string) {
	conn := x.Conn()
	encoded, ours := strings.CutPrefix(x.Header.Get("Authorization"), s.name+" ")
	message, _ := base64.StdEncoding.DecodeString(encoded)
	challenge := s.challenges[conn]
	delete(s.challenges, conn)
	header.Set("WWW-Authenticate", s.name)
	switch {
	case s.openToHEAD && x.Method == http.MethodHead:
		return http.StatusOK, ""
	case !ours:
		s.signedIn[conn] = s.signedIn[conn] && !s.perRequest
	case message[8] == 1:
		s.challenges[conn], s.signedIn[conn] = []byte(rand.Text()[:8]), false
		header.Set("WWW-Authenticate", s.name+" "+base64.StdEncoding.EncodeToString(challengeMessage(s.challenges[conn])))
		if s.hangUps--; s.hangUps >= 0 {
			header.Set("Connection", "close")
		}
	case challenge == nil:
		s.strays++
		s.signedIn[conn] = false
	case s.verify(challenge, message):
		s.handshakes++
		s.signedIn[conn] = true
	default:
		s.failed++
	}
	if !s.signedIn[conn] || strings.HasPrefix(x.URL.Path, "/tags/forbidden") {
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

func (s *iis) wantCounts(handshakes, failed, strays int) {
	s.T.Helper()
	s.Change(func() {
		if s.handshakes > handshakes || s.failed != failed || s.strays != strays {
			s.T.Errorf("%d handshakes, %d failed and %d strays; want at most %d, %d and %d", s.handshakes, s.failed, s.strays, handshakes, failed, strays)
		}
	})
}
