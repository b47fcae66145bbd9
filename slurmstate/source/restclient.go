package source

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"

	"slurmbot/slurmstate/internal/restjson"
)

// getter fetches a path from slurmrestd, and hands a reply that is JSON to read, whatever its status.
type getter interface {
	get(ctx context.Context, path string, timeout time.Duration, read func(io.Reader) error) error
	close() error
}

// errNoEndpoint means that slurmrestd does not serve a path: not that version, or not that plugin.
var errNoEndpoint = errors.New("slurmrestd has no such endpoint")

// restClient is the connection to slurmrestd.
type restClient struct {
	options REST
	base    *url.URL
	http    *http.Client
}

func newRESTClient(options REST) (*restClient, error) {
	client, base, err := newHTTPClient("rest", options.URL, options.CAFile, "https://slurm.example.org:6820")
	if err != nil {
		return nil, err
	}
	return &restClient{options: options, base: base, http: client}, nil
}

// token is read for each request, so that it can be rotated. The file may be the output of "scontrol token" as it is.
func (c *restClient) token() (string, error) {
	token := c.options.Token
	if c.options.TokenFile != "" {
		content, err := os.ReadFile(c.options.TokenFile)
		if err != nil {
			return "", fmt.Errorf("reading slurmrestd's token: %w", err)
		}
		if token = strings.TrimSpace(string(content)); token == "" {
			return "", fmt.Errorf("%s is empty: %s", c.options.TokenFile, howToRenew)
		}
	}
	token = strings.TrimPrefix(token, "SLURM_JWT=")
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return "", errors.New("slurmrestd's token must be one word, as \"scontrol token\" prints it")
	}
	return token, nil
}

func (c *restClient) get(parent context.Context, path string, timeout time.Duration, read func(io.Reader) error) error {
	token, err := c.token()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(parent, timeout)
	defer cancel()
	err = c.request(ctx, path, token, read)
	switch {
	case err == nil:
		return nil
	case parent.Err() != nil:
		return parent.Err()
	case ctx.Err() != nil:
		return fmt.Errorf("slurmrestd gave no answer within %s: it is down or busy, or the cluster's timeout is too short", timeout)
	}
	return withoutToken(err, token)
}

// withoutToken guards against a server or proxy that quotes the request, even if only a part of the quote is left.
func withoutToken(err error, token string) error {
	const telling = 12
	for part := range strings.SplitSeq(token, ".") {
		if len(part) >= telling && strings.Contains(err.Error(), part[:telling]) {
			return errors.New("slurmrestd sent an error that quotes the token, so it is not shown: see slurmrestd's log")
		}
	}
	return err
}

func (c *restClient) request(ctx context.Context, path, token string, read func(io.Reader) error) error {
	path, query, _ := strings.Cut(path, "?")
	address := c.base.JoinPath(path)
	address.RawQuery = query
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json")
	if token != "" { // over its socket, slurmrestd can go by the Unix user instead
		request.Header.Set("X-SLURM-USER-TOKEN", token)
		if c.options.User != "" {
			request.Header.Set("X-SLURM-USER-NAME", c.options.User)
		}
	}
	response, err := c.http.Do(request)
	if err != nil {
		return unreachable(err)
	}
	defer response.Body.Close()
	body := bufio.NewReader(response.Body)
	head, _ := body.Peek(64) // an error shows again when the body is read
	offset, isJSON := restjson.Find(head)
	if err := refusal(response.StatusCode, isJSON && offset == 0); err != nil {
		return err
	}
	err = read(body)
	switch {
	case errors.Is(err, errNotSlurms) && response.StatusCode == http.StatusNotFound: // a proxy's own JSON
		return errNoEndpoint
	case errors.Is(err, errNotSlurms):
		return cmp.Or(refusal(response.StatusCode, false), err)
	}
	return err
}

func unreachable(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("slurmrestd's certificate is not trusted (name its authority in rest.ca_file): %w", err)
	}
	return fmt.Errorf("slurmrestd cannot be reached (check rest.url): %w", err)
}

// refusal explains a reply that there is no use in reading.
func refusal(status int, isJSON bool) error {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusNetworkAuthenticationRequired:
		return errors.New("slurmrestd did not accept the token: check rest.user, and " + howToRenew)
	case status >= http.StatusMultipleChoices && status < http.StatusBadRequest:
		return errors.New("rest.url redirects, and the token is never sent on: give the final address")
	case isJSON:
		return nil
	case status == http.StatusNotFound:
		return errNoEndpoint
	}
	return fmt.Errorf("rest.url answered with HTTP %d and none of Slurm's JSON: is it slurmrestd, and is that running?", status)
}

func (c *restClient) close() error {
	c.http.CloseIdleConnections()
	return nil
}
