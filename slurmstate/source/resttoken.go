package source

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"
)

// howToRenew is the advice for any token. A bare "scontrol token" lasts half an hour.
const howToRenew = `have cron write "scontrol token lifespan=604800" to rest.token_file each day`

// Token is what can be learnt about the token that slurmrestd is given.
type Token struct {
	// Expires is zero where the token does not say.
	Expires time.Time
	// Privileged is set where its user is known to be root, an operator or an administrator.
	Privileged bool
}

// Token tells nothing for a source other than REST.
func (s *Source) Token(ctx context.Context) Token {
	r, isREST := s.reader.(*rest)
	if !isREST {
		return Token{}
	}
	text, _ := (&restClient{options: *s.options.REST}).token() // each read says why there is none
	claims := readClaims(text)
	var token Token
	if claims.Expires > 0 {
		token.Expires = time.Unix(int64(claims.Expires), 0)
	}
	user := cmp.Or(r.user, claims.SlurmUser, claims.Username)
	token.Privileged = user == "root" || user == "slurm" || user != "" && r.isOperator(ctx, user)
	return token
}

type claims struct {
	Expires   float64 `json:"exp"`
	SlurmUser string  `json:"sun"`
	Username  string  `json:"username"`
}

// readClaims does not verify the token, which is slurmrestd's job. Anything but a JWT has no claims.
func readClaims(token string) (c claims) {
	if parts := strings.Split(token, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
		_ = json.Unmarshal(payload, &c)
	}
	return c
}

// isOperator is false where accounting cannot be asked.
func (r *rest) isOperator(ctx context.Context, user string) (is bool) {
	server := r.known()
	if _, err := r.nodes(ctx, &server); err != nil {
		return false
	}
	path := fmt.Sprintf("slurmdb/v0.0.%d/user/%s", server.version, url.PathEscape(user))
	err := r.client.get(ctx, path, r.timeout, func(body io.Reader) error {
		var reply struct {
			Users []struct {
				Level json.RawMessage `json:"administrator_level"` // a word, or a list of one
			}
		}
		err := json.NewDecoder(io.LimitReader(body, 1<<20)).Decode(&reply)
		is = len(reply.Users) == 1 && slices.ContainsFunc([]string{"Operator", "Administrator"}, func(level string) bool {
			return strings.Contains(string(reply.Users[0].Level), level)
		})
		return err
	})
	return is && err == nil
}
