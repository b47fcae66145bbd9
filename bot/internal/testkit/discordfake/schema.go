package discordfake

import (
	"bytes"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const schemaURL = "urn:discord:openapi"

// schemas compiles the parts of Discord's OpenAPI document as they are needed. A nil one accepts everything.
type schemas struct {
	mu       sync.Mutex
	compiler *jsonschema.Compiler
}

// loadSchemas reads the document once for all tests, as it is large.
var loadSchemas = sync.OnceValues(func() (*schemas, error) {
	shared := os.Getenv("SLURMBOT_SHARED")
	if shared == "" {
		return nil, nil
	}
	encoded, err := os.ReadFile(filepath.Join(shared, "reference", "chat-schemas", "discord-openapi.json"))
	if err != nil {
		return nil, err
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	s := &schemas{compiler: jsonschema.NewCompiler()}
	if err := s.compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	// Now, so that compiling does not count against the bot's three seconds.
	_, err = s.of("POST /interactions/{interaction_id}/{interaction_token}/callback")
	return s, err
})

// of returns the schema of the body of an operation such as "POST /users/@me/channels".
func (s *schemas) of(operation string) (*jsonschema.Schema, error) {
	method, path, _ := strings.Cut(operation, " ")
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.compiler.Compile(schemaURL + "#/paths/" + url.PathEscape(strings.ReplaceAll(path, "/", "~1")) + "/" +
		strings.ToLower(method) + "/requestBody/content/application~1json/schema")
}

func (s *schemas) validate(operation string, payload []byte) error {
	if s == nil {
		return nil
	}
	schema, err := s.of(operation)
	if err != nil {
		return err
	}
	instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(payload))
	if err != nil {
		return err
	}
	return schema.Validate(instance)
}
