package signin

import (
	"net/http"
	"net/url"
	"strconv"
	"testing"
)

func TestLeastRecentlyUsedCookieJarIsDroppedFirst(t *testing.T) {
	var client Client
	u := &url.URL{Scheme: "https", Host: "plant.test"}
	jarOf := func(user int) *Jar { return new(client.Jar(nil, strconv.Itoa(user))) }
	for user := range maxJars + 1 {
		jarOf(user).SetCookies(u, []*http.Cookie{{Name: "session", Value: "1"}})
		jarOf(0).Cookies(u)
	}
	for user, want := range map[int]int{0: 1, 1: 0, 2: 1, maxJars: 1} {
		if got := len(jarOf(user).Cookies(u)); got != want {
			t.Errorf("user %d has %d cookies, want %d", user, got, want)
		}
	}
}
