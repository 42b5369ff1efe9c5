package rpc

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The files of a credentials folder. A client's has only the first two.
const (
	authorityFile   = "ca.pem"
	clientTokenFile = "client.token"
	nodeTokenFile   = "node.token"
	certificateFile = "node.pem"
	keyFile         = "node.key"
)

const (
	// serverName is in every node's certificate. What proves a node is the
	// cluster's own authority, so that nodes may come and go at any address.
	serverName     = "spillway"
	minTokenLength = 16
)

// Credentials are what a client or a node needs to talk to a closed cluster.
// Nil Credentials talk plain text, ask for no token, and listen only on loopback.
// Every server and connection is made through them: Listen, NewServer, Dial, NewRouter
// and Pool. A node has them from its Config, and a command from program.CredentialsFlag.
type Credentials struct {
	authority   *x509.CertPool
	certificate tls.Certificate
	// nodeToken is empty in a client's.
	clientToken, nodeToken string
}

// String keeps the secrets out of logs.
func (*Credentials) String() string { return "credentials" }

// ClientCredentials reads what a client needs from folder. They are nil if folder is "".
func ClientCredentials(folder string) (*Credentials, error) {
	if folder == "" {
		return nil, nil
	}
	path := filepath.Join(folder, authorityFile)
	authority, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w; `spillway credentials` makes it", err)
	}
	c := &Credentials{authority: x509.NewCertPool()}
	if !c.authority.AppendCertsFromPEM(authority) {
		return nil, fmt.Errorf("%s holds no certificate", path)
	}
	if c.clientToken, err = readToken(filepath.Join(folder, clientTokenFile)); err != nil {
		return nil, err
	}
	return c, nil
}

// NodeCredentials reads what a coordinator or worker needs from folder. They are nil if folder is "".
func NodeCredentials(folder string) (*Credentials, error) {
	c, err := ClientCredentials(folder)
	if c == nil {
		return nil, err
	}
	switch c.nodeToken, err = readToken(filepath.Join(folder, nodeTokenFile)); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s holds a client's credentials, not a node's", folder)
	case err != nil:
		return nil, err
	case c.nodeToken == c.clientToken:
		return nil, fmt.Errorf("the two tokens in %s are the same, so that any client could act as a node", folder)
	}
	if c.certificate, err = tls.LoadX509KeyPair(filepath.Join(folder, certificateFile), filepath.Join(folder, keyFile)); err != nil {
		return nil, fmt.Errorf("the certificate in %s: %w", folder, err)
	}
	return c, nil
}

func readToken(path string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(string(text))
	if len(token) < minTokenLength || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s must hold one word of at least %d ASCII characters", path, minTokenLength)
	}
	return token, nil
}

// TLS returns a new configuration that trusts the cluster's authority and, for a node, has its certificate.
func (c *Credentials) TLS() *tls.Config {
	config := &tls.Config{MinVersion: tls.VersionTLS13, RootCAs: c.authority}
	if c.nodeToken != "" {
		config.Certificates = []tls.Certificate{c.certificate}
	}
	return config
}

// Certifies reports whether a node's certificate names host.
func (c *Credentials) Certifies(host string) bool {
	return c != nil && c.certificate.Leaf != nil && c.certificate.Leaf.VerifyHostname(host) == nil
}
