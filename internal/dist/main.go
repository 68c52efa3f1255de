// Command dist builds sturdy for each platform that it is given, as GOOS-GOARCH,
// and packs each binary with the licence. It needs no tool but Go.
package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"flag"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	out := flag.String("out", "dist", "the `directory` for the archives")
	version := flag.String("version", "devel", "what the binaries print as their version")
	flag.Parse()
	log.SetFlags(0)
	for _, platform := range flag.Args() {
		name, err := build(*out, *version, platform)
		if err != nil {
			log.Fatalf("%s: %v", platform, err)
		}
		log.Print(name)
	}
}

func build(out, version, platform string) (string, error) {
	staging, err := os.MkdirTemp("", "sturdy-dist")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)
	system, arch, _ := strings.Cut(platform, "-")
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w -X main.release="+version, "-o", staging, "./cmd/sturdy")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch), os.Stderr
	if err := cmd.Run(); err != nil {
		return "", err
	}
	licence, err := os.ReadFile("LICENSE")
	if err = errors.Join(err, os.WriteFile(filepath.Join(staging, "LICENSE"), licence, 0o666), os.MkdirAll(out, 0o777)); err != nil {
		return "", err
	}

	name, pack := filepath.Join(out, "sturdy-"+version+"-"+platform+".tar.gz"), packTar
	if system == "windows" {
		name, pack = strings.TrimSuffix(name, "tar.gz")+"zip", packZip
	}
	f, err := os.Create(name)
	if err != nil {
		return "", err
	}
	return name, errors.Join(pack(f, staging), f.Close())
}

func packTar(w io.Writer, dir string) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), compressed.Close())
}

func packZip(w io.Writer, dir string) error {
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close())
}
