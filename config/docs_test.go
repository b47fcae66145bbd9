package config

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheManualListsExactlyTheKeysThatAreRead(t *testing.T) {
	isolate(t)
	doc, err := open("testdata/full.yaml")
	if err != nil {
		t.Fatal(err)
	}
	readConfig(doc.root())
	known := map[string]bool{}
	for _, key := range doc.asked {
		if !isIndex(leaf(key)) && len(doc.askedUnder(key)) == 0 && len(doc.askedUnder(key+".0")) == 0 {
			known[regexp.MustCompile(`\.\d+`).ReplaceAllString(key, "[]")] = true
		}
	}
	var documented []string
	for _, row := range regexp.MustCompile("(?m)^\\| (`[^|]*) \\|").FindAllStringSubmatch(read(t, "../docs/configuration.md"), -1) {
		documented = append(documented, strings.Split(strings.ReplaceAll(row[1], "`", ""), ", ")...)
	}
	expect(t, slices.Sorted(slices.Values(documented)), slices.Sorted(maps.Keys(known)))
}

// With the test above, this keeps a field from being added without a key and a line in the manual.
func TestEveryFieldHasAKey(t *testing.T) {
	isolate(t)
	httpMode, err := Load("testdata/full.yaml")
	if err != nil {
		t.Fatal(err)
	}
	set := map[string]bool{}
	var visit func(v reflect.Value)
	visit = func(v reflect.Value) {
		switch v = reflect.Indirect(v); {
		case v.Kind() == reflect.Slice:
			for _, item := range v.Seq2() {
				visit(item)
			}
		case v.Kind() == reflect.Struct && v.Type().PkgPath() == reflect.TypeFor[Config]().PkgPath():
			for field, value := range v.Fields() {
				name := v.Type().Name() + "." + field.Name
				set[name] = set[name] || !value.IsZero()
				visit(value)
			}
		}
	}
	visit(reflect.ValueOf([]*Config{httpMode, mustLoad(t, withSlack)}))
	for name, isSet := range set {
		if !isSet {
			t.Errorf("no key in testdata/full.yaml sets %s", name)
		}
	}
}

func TestExamplesInTheManualLoad(t *testing.T) {
	secret := write(t, isolate(t)+"/secret", "made-up")
	files := strings.NewReplacer("bot_token_file:", "bot_token: xoxb-1 #", "app_token_file:", "app_token: xapp-1 #",
		"token_file:", "token_file: "+secret+" #", "secret_file:", "secret_file: "+secret+" #")
	pages, _ := filepath.Glob("../docs/*.md")
	top, _ := filepath.Glob("../*.md")
	examples := 0
	for _, page := range append(pages, top...) {
		for _, block := range regexp.MustCompile("(?ms)^ *```yaml\n(.*?)^ *```").FindAllStringSubmatch(read(t, page), -1) {
			examples++
			_, err := loadText(t, block[1])
			if err != nil && strings.Contains(err.Error(), "_file: cannot read") {
				_, err = loadText(t, files.Replace(block[1])) // The reader is to make those files.
			}
			if err != nil {
				t.Errorf("%s:\n%s%v", page, block[1], err)
			}
		}
	}
	if examples == 0 {
		t.Error("found no example")
	}
}
