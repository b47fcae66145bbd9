package source

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// mostAnswerBytes is several times the largest answer for 40,000 GPUs.
const mostAnswerBytes = 128 << 20

// promClient is the connection to Prometheus. Its errors are fit for chat: they never quote a secret.
type promClient struct {
	options Prometheus
	http    *http.Client
	api     v1.API
	// transport is what http uses beneath the credentials.
	transport http.RoundTripper
}

func newPromClient(options Prometheus) (*promClient, error) {
	client, base, err := newHTTPClient("prometheus", options.URL, options.CAFile, "http://prometheus.example.org:9090")
	if err != nil {
		return nil, err
	}
	c := &promClient{options: options, http: client, transport: client.Transport}
	authorised := *client
	authorised.Transport = c
	connection, err := api.NewClient(api.Config{Address: base.String(), Client: &authorised})
	c.api = v1.NewAPI(connection)
	return c, err
}

// plainError is one that this package has worded, and that passes through the library unchanged.
type plainError struct{ error }

// token is read for each request, so that it can be rotated.
func (c *promClient) token() (string, error) {
	if c.options.TokenFile == "" {
		return c.options.Token, nil
	}
	content, err := os.ReadFile(c.options.TokenFile)
	if err != nil {
		return "", plainError{fmt.Errorf("prometheus.token_file: %w", err)}
	}
	return strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff")), nil
}

// RoundTrip adds the credentials, explains refusals and bounds the answer.
func (c *promClient) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := c.token()
	if err != nil {
		return nil, err
	}
	if request = request.Clone(request.Context()); c.options.User != "" {
		request.SetBasicAuth(c.options.User, token)
	} else if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	// The library tries GET where POST is forbidden.
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized, status == http.StatusForbidden && request.Method == http.MethodGet:
		err = errors.New("Prometheus did not accept the credentials: check prometheus.user and prometheus.token")
	case status >= http.StatusMultipleChoices && status < http.StatusBadRequest:
		err = errors.New("prometheus.url redirects, and the token is never sent on: give the final address")
	case status == http.StatusNotFound:
		err = errors.New("prometheus.url has no Prometheus API (HTTP 404): give the address without /api/v1")
	default:
		response.Body = http.MaxBytesReader(nil, response.Body, mostAnswerBytes)
		return response, nil
	}
	return nil, errors.Join(plainError{err}, response.Body.Close())
}

// metricNames lists the metrics that have series which the selector picks, from the index alone.
func (c *promClient) metricNames(ctx context.Context, selector string, from, to time.Time) (model.LabelValues, error) {
	names, warnings, _, err := c.api.LabelValues(ctx, model.MetricNameLabel, []string{selector}, from, to)
	return names, c.explain(ctx, warnings, err)
}

// at evaluates a query at an instant.
func (c *promClient) at(ctx context.Context, query string, at time.Time) (model.Matrix, error) {
	value, warnings, _, err := c.api.Query(ctx, query, at)
	return asMatrix(value, c.explain(ctx, warnings, err))
}

// over evaluates a query at each step.
func (c *promClient) over(ctx context.Context, query string, steps v1.Range) (model.Matrix, error) {
	value, warnings, _, err := c.api.QueryRange(ctx, query, steps)
	return asMatrix(value, c.explain(ctx, warnings, err))
}

var errNotPrometheus = errors.New("what prometheus.url answered is not Prometheus's JSON")

func asMatrix(value model.Value, err error) (matrix model.Matrix, _ error) {
	if err != nil {
		return nil, err
	}
	switch value := value.(type) {
	case model.Matrix:
		if slices.Contains(value, nil) {
			break
		}
		return value, nil
	case model.Vector:
		if slices.Contains(value, nil) {
			break
		}
		for _, sample := range value {
			matrix = append(matrix, &model.SampleStream{Metric: sample.Metric, Values: []model.SamplePair{{Timestamp: sample.Timestamp, Value: sample.Value}}})
		}
		return matrix, nil
	}
	return nil, errNotPrometheus
}

// explain counts a warning as a failure, since the part that is missing may be the work.
func (c *promClient) explain(ctx context.Context, warnings v1.Warnings, err error) error {
	if err == nil && len(warnings) == 0 {
		return nil
	}
	if err == nil {
		return fmt.Errorf("Prometheus warns that its answer may be partial: %s", c.quotable(warnings[0]))
	}
	if own, is := errors.AsType[plainError](err); is {
		return own.error
	}
	if _, is := errors.AsType[*http.MaxBytesError](err); is {
		return fmt.Errorf("Prometheus sent an answer of over %d MiB: narrow it to this cluster with prometheus.selector", mostAnswerBytes>>20)
	}
	if _, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		return errors.New("Prometheus has a certificate that is not trusted: name its authority in prometheus.ca_file")
	}
	refusal, refused := errors.AsType[*v1.Error](err)
	unreached, is := errors.AsType[*url.Error](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case is:
		return fmt.Errorf("Prometheus cannot be reached (check prometheus.url): %s", c.quotable(unreached.Err.Error()))
	case refused && refusal.Type != v1.ErrBadResponse:
		return fmt.Errorf("Prometheus answered with an error: %s", c.quotable(refusal.Msg))
	}
	return errNotPrometheus // a decoder's error quotes scraps of the answer
}

// quotable guards against a server or proxy that quotes the request, even if only a part of the quote is left.
func (c *promClient) quotable(text string) string {
	const telling, most = 8, 200
	token, _ := c.token() // the request has said why there is none
	text = text[:min(len(text), 2*most)]
	for _, secret := range []string{token, base64.StdEncoding.EncodeToString([]byte(c.options.User + ":" + token))} {
		for from := 0; token != "" && (from == 0 || from+telling <= len(secret)); from++ {
			if strings.Contains(text, secret[from:min(from+telling, len(secret))]) {
				return "(not shown, as it quotes the token)"
			}
		}
	}
	return fmt.Sprintf("%.*s", most, text)
}
