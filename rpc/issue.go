package rpc

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"
)

// The folders that IssueCredentials makes.
const (
	NodeFolder   = "node"
	ClientFolder = "client"
)

const validYears = 10

// IssueCredentials makes NodeFolder and ClientFolder in folder, and leaves alone
// those that are there. The certificate also names hosts, for clients that check
// the name which they dialled.
func IssueCredentials(folder string, hosts ...string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	node := filepath.Join(folder, NodeFolder)
	if err := createFolder(node, func() (map[string][]byte, error) { return nodeFiles(hosts) }); err != nil {
		return err
	}
	if _, err := NodeCredentials(node); err != nil {
		return err
	}
	return createFolder(filepath.Join(folder, ClientFolder), func() (map[string][]byte, error) {
		authority, authorityErr := os.ReadFile(filepath.Join(node, authorityFile))
		token, tokenErr := os.ReadFile(filepath.Join(node, clientTokenFile))
		return map[string][]byte{authorityFile: authority, clientTokenFile: token}, errors.Join(authorityErr, tokenErr)
	})
}

// createFolder makes path appear whole, unless it exists or another process is first.
func createFolder(path string, contents func() (map[string][]byte, error)) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	files, err := contents()
	if err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(path), ".draft")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(draft, name), content, 0o600); err != nil {
			return err
		}
	}
	if err := os.Rename(draft, path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// nodeFiles signs one certificate with a new authority, whose key is then forgotten.
func nodeFiles(hosts []string) (map[string][]byte, error) {
	authorityKey, authorityErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(authorityErr, keyErr); err != nil {
		return nil, err
	}
	// Starting a day early allows for clocks that differ.
	from, until := time.Now().AddDate(0, 0, -1), time.Now().AddDate(validYears, 0, 0)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Spillway cluster authority"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	node := &x509.Certificate{
		Subject: pkix.Name{CommonName: serverName}, NotBefore: from, NotAfter: until,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range append([]string{serverName, "localhost", "127.0.0.1", "::1"}, hosts...) {
		if ip := net.ParseIP(host); ip != nil {
			node.IPAddresses = append(node.IPAddresses, ip)
		} else {
			node.DNSNames = append(node.DNSNames, host)
		}
	}
	authorityDER, authorityErr := x509.CreateCertificate(rand.Reader, authority, authority, authorityKey.Public(), authorityKey)
	nodeDER, nodeErr := x509.CreateCertificate(rand.Reader, node, authority, key.Public(), authorityKey)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	return map[string][]byte{
		authorityFile:   pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authorityDER}),
		certificateFile: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: nodeDER}),
		keyFile:         pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}),
		nodeTokenFile:   []byte(rand.Text() + "\n"),
		clientTokenFile: []byte(rand.Text() + "\n"),
	}, errors.Join(authorityErr, nodeErr, keyErr)
}
