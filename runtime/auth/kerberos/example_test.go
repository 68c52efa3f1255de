package kerberos_test

import (
	"fmt"

	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/runtime/auth/kerberos"
	"github.com/sturdy/sturdy/runtime/source"
)

func ExamplePassword() {
	realm := kerberos.Realm{Name: "PLANT.EXAMPLE", KDCs: []string{"dc1.plant.example"}}
	km, err := abbkm.New(source.Config{BaseURL: "https://km.plant.example/api"},
		source.WithAuth(kerberos.Password(realm, "connector", "secret")))
	if err != nil {
		fmt.Println(err)
		return
	}
	defer km.Close()
	fmt.Println("the first call gets a ticket for HTTP/km.plant.example")
	// Output: the first call gets a ticket for HTTP/km.plant.example
}
