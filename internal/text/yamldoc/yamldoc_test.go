package yamldoc_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/refit/refit/internal/text/yamldoc"
)

func read(t *testing.T, text string) *yamldoc.Document {
	t.Helper()
	doc, err := yamldoc.Read("f.yaml", strings.NewReader(text))
	require.NoError(t, err)
	return doc
}

func TestFilesThatCannotBeRead(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	merges := "a0: &a0 {k: v}\n"
	for i := 1; i < 12; i++ {
		aliases := strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9)
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, aliases)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [%s]}\n", i, aliases)
	}
	for name, c := range map[string]struct{ text, want string }{
		"empty":           {"", "f.yaml: the file is empty"},
		"only comments":   {"# later\n---\n", "f.yaml: the file is empty"},
		"too large":       {"a: " + strings.Repeat("x", yamldoc.MaxBytes), "limit of 1 MiB"},
		"second document": {"a: 1\n---\nb: 2\n", "f.yaml:2: a second YAML document"},
		"tab":             {"a:\n\tb: 1\n", "f.yaml:2: not valid YAML: found character that cannot start any token; indent with spaces"},
		"bare star":       {"a: 1\nb: [*]\n", "put text that starts with * or & in quotes"},
		"Latin-1":         {"a: caf\xe9 au lait\n", "save the file as UTF-8"},
		"deep":            {strings.Repeat("[", 40) + strings.Repeat("]", 40), "limit of 32 levels"},
		"own alias":       {"a: &a [*a]\n", "limit of 32 levels"},
		"own merge":       {"a: &a {<<: *a}\n", "limit of 32 levels"},
		"many aliases":    {laughs, "aliases expand"},
		"many merges":     {merges, "aliases expand"},
		"long alias":      {"a: &a " + strings.Repeat("x", 1<<19) + "\nb: [*a, *a, *a]", "aliases expand"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := yamldoc.Read("f.yaml", strings.NewReader(c.text))
			require.ErrorContains(t, err, c.want)
			assert.NotContains(t, err.Error(), "\n")
		})
	}
}

func TestSavedFormsReadAlike(t *testing.T) {
	const clean = "v: 1.10\nurl: a/b\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"clean":   clean,
		"BOM":     "\ufeff" + clean,
		"CRLF":    strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":  string(wide),
		"markers": "---\n" + clean + "---\n",
		"JSON":    "{\n\t\"v\":1.10,\n\t\"url\": \"a/b\"\n}",
	} {
		t.Run(name, func(t *testing.T) {
			doc := read(t, text)
			assert.Equal(t, `{"url":"a/b","v":1.10}`, string(doc.Root().JSON()))
			assert.Equal(t, "1.10", doc.Root().Get("v").Text())
			assert.NoError(t, doc.Err())
		})
	}
}

func TestProblemsComeTogetherInLineOrder(t *testing.T) {
	doc := read(t, "count: many\nprovder: x\ncloud: aws\ncloud: ibm\nlist: a, b\nflag:\ntext: [a]\nzzz: !vault x\nqqq: 1\n")
	root := doc.Root()
	root.Get("text").Text()
	root.Get("text").Int()
	root.Get("flag").Bool()
	root.Get("list").Texts()
	root.Get("cloud").Word("ibm", "civo", "rancher")
	root.Get("count").Int()
	root.Require("provider")
	root.Fields("count", "provider", "cloud", "list", "flag", "text")
	assert.EqualError(t, doc.Err(), `f.yaml:1: "count" must be a whole number, not "many"
f.yaml:1: "provider" is required
f.yaml:2: unknown key "provder"; did you mean "provider"?
f.yaml:3: "cloud" cannot be "aws"; use ibm, civo or rancher
f.yaml:4: "cloud" is repeated; it is first on line 3
f.yaml:5: "list" must be a list; put its entries in brackets, as in [a, b]
f.yaml:6: "flag" must be true or false
f.yaml:7: "text" must be a single value, not a list
f.yaml:8: the YAML tag "!vault" is not supported; put text that starts with ! in quotes
f.yaml:9: unknown key "qqq"; use count, provider, cloud, list, flag or text`)
}

func TestAFloodOfProblemsIsCutShort(t *testing.T) {
	doc := read(t, strings.Repeat("a: 1\n", 151))
	assert.ErrorContains(t, doc.Err(), "f.yaml:101: \"a\" is repeated; it is first on line 1\nf.yaml: and 50 more problems")
}

func TestAccessors(t *testing.T) {
	doc := read(t, "word: IBM\non: Yes\none: a\nblank:\nnull: ~\nn: 010\n")
	root := doc.Root()
	assert.Equal(t, "ibm", root.Get("word").Word("civo", "ibm"))
	assert.True(t, root.Get("on").Bool())
	assert.Equal(t, []string{"a"}, root.Get("one").Texts())
	assert.Equal(t, 10, root.Get("n").Int())
	assert.True(t, root.Get("blank").IsBlank())
	assert.False(t, root.Get("null").IsBlank())
	assert.True(t, root.Get("null").IsNull())
	assert.False(t, root.Get("missing").Get("deeper").Written())
	assert.NoError(t, doc.Err())
}

func TestMergedKeysYieldToOwnAndEarlierOnes(t *testing.T) {
	doc := read(t, "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}\n")
	assert.Equal(t, `{"x":3,"y":1,"z":2}`, string(doc.Root().Get("c").JSON()))
	assert.NoError(t, doc.Err())
}

func TestJSONRefusesAmbiguousScalars(t *testing.T) {
	for _, text := range []string{"0644", "0x1f", "1_000", ".inf", "no", "On"} {
		doc := read(t, "a: "+text)
		doc.Root().JSON()
		assert.ErrorContains(t, doc.Err(), "put it in quotes", text)

		doc = read(t, "a: '"+text+"'")
		assert.Equal(t, `{"a":"`+text+`"}`, string(doc.Root().JSON()))
		assert.NoError(t, doc.Err())
	}
}

func TestBlameFindsTheNearestLine(t *testing.T) {
	doc := read(t, "list:\n  - a: 1\n  - b: 2\n    c: [x]\n")
	doc.Root().Get("list").List()[1].Get("c").Text()
	doc.Root().Blame([]string{"list", "0", "missing"}, "near")
	doc.Root().Blame([]string{"list", "1", "b"}, "exact")
	doc.Root().Blame([]string{"list", "1", "c"}, "follows from the first problem")
	assert.EqualError(t, doc.Err(), "f.yaml:2: near\nf.yaml:3: exact\nf.yaml:4: \"c\" must be a single value, not a list")
}

func TestALostBangIsFoundHoweverTheFileIsSaved(t *testing.T) {
	const clean = "a: é\nkept: '! b'\nlost: ! b\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"BOM":                     "\ufeff" + clean,
		"CRLF":                    strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                      strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":                  wide,
		"a pasted line separator": "# note\u2028\n" + clean,
	} {
		root := read(t, text).Root()
		assert.True(t, root.Get("lost").LostBang(), name)
		assert.False(t, root.Get("kept").LostBang(), name)
	}
}

func TestWhatWasPastedIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb:\u00a02\nc: 3\n": "f.yaml:2: this line has a no-break space",
		"```yaml\na: 1\n```\n":    "f.yaml:1: this line has a Markdown code fence",
	} {
		_, err := yamldoc.Read("f.yaml", strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
}
