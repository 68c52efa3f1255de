package ntlm_test

import (
	"fmt"

	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/runtime/auth/ntlm"
	"github.com/sturdy/sturdy/runtime/source"
)

func ExamplePassword() {
	km, err := abbkm.New(source.Config{BaseURL: "https://km.plant.example/api"},
		source.WithAuth(ntlm.Password(`PLANT\connector`, "secret")))
	if err != nil {
		fmt.Println(err)
		return
	}
	defer km.Close()
	fmt.Println("each connection is authenticated on its first call")
	// Output: each connection is authenticated on its first call
}
