package source

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"
)

// newHTTPClient is for a server that is given a token. key names its section of the config, and example a good address.
func newHTTPClient(key, address, caFile, example string) (*http.Client, *url.URL, error) {
	base, err := url.Parse(address)
	if err != nil || base.User != nil || base.RawQuery != "" {
		// It is not quoted, as it may hold a password.
		return nil, nil, fmt.Errorf("%s.url must be a plain address such as %s", key, example)
	}
	// With no proxy: one from the environment is meant for the chat platforms, and would see the token.
	transport := &http.Transport{IdleConnTimeout: time.Minute}
	switch {
	case base.Scheme == "unix" && base.Host == "" && base.Path != "":
		socket := base.Path
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}
		base = &url.URL{Scheme: "http", Host: "localhost"}
	case base.Scheme != "http" && base.Scheme != "https", base.Host == "":
		return nil, nil, fmt.Errorf("%s.url must start with https://, http:// or unix:///", key)
	}
	if transport.TLSClientConfig, err = trustingAlso(caFile); err != nil {
		return nil, nil, fmt.Errorf("%s.ca_file: %w", key, err)
	}
	// Go would carry the token's header along to any host.
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: transport, CheckRedirect: noRedirects}, base, nil
}

func trustingAlso(caFile string) (*tls.Config, error) {
	if caFile == "" {
		return &tls.Config{}, nil
	}
	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	if !pool.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form", caFile)
	}
	return &tls.Config{RootCAs: pool}, nil
}
