package contract

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"slurmbot/bot/internal/chat"
)

// tunnels maps a host under .invalid, which no resolver knows, to the fake that the proxy connects it to.
var tunnels sync.Map

// Go reads the proxy and the trusted certificates from the environment once, so they are set before any test. Loopback
// addresses bypass a proxy, and this one refuses every host but those of the tunnels.
func TestMain(m *testing.M) {
	if platform := os.Getenv(victimPlatform); platform != "" {
		log.Fatal(runVictim(chat.Platform(platform), os.Getenv(victimURL)))
	}
	if err := runBehindProxy(m); err != nil {
		log.Fatal(err)
	}
}

func runBehindProxy(m *testing.M) error {
	folder, err := os.MkdirTemp("", "slurmbot-proxy")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	trusted := filepath.Join(folder, "certificate.pem")
	certificate, err := selfSigned(trusted)
	if err != nil {
		return err
	}
	proxy := httptest.NewServer(connectProxy{certificate})
	defer proxy.Close()
	for name, value := range map[string]string{"HTTPS_PROXY": proxy.URL, "NO_PROXY": "", "no_proxy": "", "SSL_CERT_FILE": trusted} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	if err == nil {
		m.Run()
	}
	return err
}

func selfSigned(path string) (tls.Certificate, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{DNSNames: []string{"*.chat.invalid"}, NotAfter: time.Now().Add(24 * time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private},
		cmp.Or(err, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
}

// connectProxy also ends TLS, as the fakes speak plain HTTP.
type connectProxy struct{ certificate tls.Certificate }

func (p connectProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	address, known := tunnels.Load(r.Host)
	if r.Method != http.MethodConnect || !known {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	fake, err := net.Dial("tcp", address.(string))
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	raw, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(err)
	}
	fmt.Fprint(raw, "HTTP/1.1 200 OK\r\n\r\n")
	client := tls.Server(raw, &tls.Config{Certificates: []tls.Certificate{p.certificate}})
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go pipe(fake, client)
	pipe(client, fake)
}

func TestEverythingGoesThroughHTTPSProxy(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE is not honoured everywhere")
	}
	each(t, socketModes(), func(t *testing.T, r *rig) {
		direct, err := url.Parse(r.URL())
		must(t, err)
		host := string(r.Name()) + ".chat.invalid"
		tunnels.Store(host+":443", direct.Host)
		r.SetPublicURL("https://" + host)
		r.answer = always(alert(chart()))
		r.start()
		expect(t, "files for a command", len(r.Slash(r.Member(1), "chart").Files), 1)
		r.DropSockets()
		expect(t, "files for a mention, after reconnecting", len(r.Mention(r.Member(1), "chart").Files), 1)
	})
}
