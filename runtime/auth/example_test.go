package auth_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/sturdy/sturdy/generated/messagelogs"
	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/source"
)

// connect returns a client of a server that prints each request and accepts the password "right".
func connect(schemes func(url string) []auth.Scheme) (logs *messagelogs.Client, stop func()) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Println("source:", r.Method, r.URL.Path)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-CSRF-Token", "csrf")
		switch _, password, basic := r.BasicAuth(); {
		case basic && password != "right":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/token":
			fmt.Fprint(w, `{"access_token": "token", "expires_in": 3600}`)
		default:
			fmt.Fprint(w, "42")
		}
	}))
	var opts []source.Option
	for _, scheme := range schemes(server.URL) {
		opts = append(opts, source.WithAuth(scheme))
	}
	logs, err := messagelogs.New(source.Config{BaseURL: server.URL}, opts...)
	if err != nil {
		log.Fatal(err)
	}
	return logs, func() {
		logs.Close()
		server.Close()
	}
}

// A wrong password is sent once, and a corrected one works at once.
func ExampleBasicFunc() {
	password := "wrong"
	logs, stop := connect(func(string) []auth.Scheme {
		return []auth.Scheme{auth.BasicFunc(func(context.Context) (string, string, error) { return "connector", password, nil })}
	})
	defer stop()

	for range 2 {
		_, err := logs.GetMessageLogsCount(context.Background(), nil)
		if e, ok := errors.AsType[*source.Error](err); ok && errors.Is(err, auth.ErrRejected) {
			fmt.Println("rejected for", time.Until(e.RetryAt).Round(time.Minute))
		}
	}
	password = "right"
	fmt.Println(logs.GetMessageLogsCount(context.Background(), nil))
	// Output:
	// source: GET /MessageLogs/$count
	// rejected for 15m0s
	// rejected for 15m0s
	// source: GET /MessageLogs/$count
	// 42 <nil>
}

func ExampleCSRF() {
	logs, stop := connect(func(url string) []auth.Scheme {
		return []auth.Scheme{auth.ClientCredentials(auth.TokenEndpoint{URL: url + "/token"}, "connector", "right"), auth.CSRF("/")}
	})
	defer stop()

	for range 2 {
		if err := logs.RequestRetry(context.Background(), &messagelogs.RequestRetryParams{}); err != nil {
			fmt.Println(err)
		}
	}
	// Output:
	// source: POST /token
	// source: GET /
	// source: POST /RetryRequests
	// source: POST /RetryRequests
}

func ExampleSession() {
	logs, stop := connect(func(url string) []auth.Scheme {
		login := func(ctx context.Context, user, password string) (string, time.Time, error) {
			response, err := auth.HTTPClient(ctx).PostForm(url+"/login", map[string][]string{"user": {user}, "password": {password}})
			if err != nil {
				return "", time.Time{}, err
			}
			defer response.Body.Close()
			if response.StatusCode >= 300 {
				return "", time.Time{}, errors.New(response.Status)
			}
			token, err := io.ReadAll(response.Body)
			return string(token), time.Now().Add(time.Hour), err
		}
		return []auth.Scheme{auth.Session(auth.Bearer, "connector", "right", login)}
	})
	defer stop()

	fmt.Println(logs.GetMessageLogsCount(context.Background(), nil))
	// Output:
	// source: POST /login
	// source: GET /MessageLogs/$count
	// 42 <nil>
}
