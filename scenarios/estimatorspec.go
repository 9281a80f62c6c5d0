package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"bwelab/estimators"
	"bwelab/estimators/catalog"
)

// The definitions that run the user's own model or program. Each is chosen by the key of its name.
const (
	onnxDefinition    = "onnx"
	pythonDefinition  = "python"
	commandDefinition = "command"
)

// interpreterKey is the parameter of pythonDefinition that may be a path.
const interpreterKey = "interpreter"

// estimatorSpec is an entry of estimators.
type estimatorSpec struct {
	name, use    string
	onnx, python ref
	// params wait unread, since the other keys decide what they are, and --set or a sweep may yet change those.
	params []pair
	at     place
	broken bool // a problem has been reported, and going on would only add false ones
}

func (e estimatorSpec) handle() string { return cmp.Or(e.name, e.use) }

func (e estimatorSpec) param(key string) *node {
	for _, each := range e.params {
		if each.key == key {
			return each.value
		}
	}
	return nil
}

var estimatorFields = []field[estimatorSpec]{
	option("name", "What results call the estimator. Alone, it names one of the catalog.", nameForm,
		func(e *estimatorSpec) *string { return &e.name }),
	option("use", "The estimator of the catalog to run under another name.", nameForm,
		func(e *estimatorSpec) *string { return &e.use }),
	option(onnxDefinition, "A model with the MMSys'24 signature.", refForm, func(e *estimatorSpec) *ref { return &e.onnx }),
	option(pythonDefinition, "A folder that holds an AlphaRTC estimator.", refForm,
		func(e *estimatorSpec) *ref { return &e.python }),
}

var estimatorHead = mapping(nil, estimatorFields...)

func isHeadKey(key string) bool {
	return slices.ContainsFunc(estimatorFields, func(f field[estimatorSpec]) bool { return f.name == key })
}

func isOwnCode(definition string) bool {
	return definition == onnxDefinition || definition == pythonDefinition || definition == commandDefinition
}

func catalogNames() []string {
	var names []string
	for _, definition := range catalog.All() {
		if !isOwnCode(definition.Name) {
			names = append(names, definition.Name)
		}
	}
	return names
}

func estimatorForm() form[estimatorSpec] {
	return tracked(form[estimatorSpec]{schema: estimatorSchema(), read: readEstimator, write: writeEstimator},
		func(e *estimatorSpec) (*place, *bool) { return &e.at, &e.broken })
}

func readEstimator(p *problems, key string, n *node, into *estimatorSpec) {
	head := &node{kind: mappingNode}
	if n.kind != mappingNode && n.kind != dottedNode {
		nameForm.read(p, key, n, &into.name)
	}
	into.params = slices.Clone(into.params)
	for _, each := range n.steps() {
		if isHeadKey(each.key) {
			head.pairs = append(head.pairs, each)
			continue
		}
		if n.kind == dottedNode {
			into.params = slices.DeleteFunc(into.params, func(old pair) bool { return old.key == each.key })
		}
		into.params = append(into.params, each)
	}
	estimatorHead.read(p, key, head, into)
}

func writeEstimator(e estimatorSpec) any {
	written := estimatorHead.write(e).(object)
	var ignored problems
	if definition, err := e.definition(); err == nil && definition.Params != nil {
		params := e.readParams(&ignored, definition)
		maps.Copy(written, paramsForm(definition).write(reflect.ValueOf(params)).(object))
	}
	if ignored.added > 0 { // so that two wrong values of a sweep are not taken for the same one
		written["unread"] = (&node{kind: mappingNode, pairs: e.params}).String()
	}
	if interpreter, isPath := e.interpreter(); isPath {
		written[interpreterKey] = refForm.write(interpreter)
	}
	if len(written) == 1 && e.name != "" {
		return e.name
	}
	return written
}

// interpreter is that of a Python estimator, if it is given as a path rather than as a name to find in $PATH.
func (e estimatorSpec) interpreter() (ref, bool) {
	value := e.param(interpreterKey)
	if e.python.text == "" || value == nil || !strings.ContainsRune(value.text, filepath.Separator) {
		return ref{}, false
	}
	return ref{value.text, value.at}, true
}

// definition finds what the entry runs, and refuses a name that would pass it off as something else.
func (e estimatorSpec) definition() (estimators.Definition, error) {
	var none estimators.Definition
	var chosen []string
	for name, given := range map[string]bool{
		e.use: e.use != "", onnxDefinition: e.onnx.text != "", pythonDefinition: e.python.text != "",
		commandDefinition: e.param(commandDefinition) != nil,
	} {
		if given {
			chosen = append(chosen, name)
		}
	}
	name := e.name
	switch {
	case isOwnCode(e.use) || isOwnCode(e.name) && len(chosen) == 0:
		return none, fmt.Errorf("write {name: NAME, %s: ...}", cmp.Or(e.use, e.name))
	case len(chosen) > 1:
		return none, errors.New("an estimator has only one of use, onnx, python and command")
	case e.handle() == "":
		return none, errors.New("this estimator needs a name")
	case len(chosen) == 1:
		name = chosen[0]
	}
	definition, known := catalog.Lookup(name)
	switch {
	case !known && isOwnCode(name):
		return none, fmt.Errorf("this build cannot run %s estimators", name)
	case !known && strings.Contains(name, ","):
		return none, fmt.Errorf("unknown estimator %q: write a list in brackets, as in [%s]", name, name)
	case !known:
		return none, fmt.Errorf("unknown estimator %q: the nearest known is %q; for your own, add onnx, python or command",
			name, nearest(name, catalogNames()))
	}
	if other, taken := catalog.Lookup(strings.ToLower(e.name)); taken && other.Name != definition.Name {
		return none, fmt.Errorf("%q is the name of another estimator, and results would pass for its own: choose a new name", e.name)
	}
	return definition, nil
}

// readParams is the definition's parameters with the entry's values, or nil if it has none.
func (e estimatorSpec) readParams(p *problems, definition estimators.Definition) any {
	var params any
	if definition.Params != nil {
		params = definition.Params()
	}
	value := reflect.ValueOf(params)
	paramsForm(definition).read(p, "estimators."+e.handle(), &node{kind: mappingNode, pairs: e.params}, &value)
	return params
}

// estimatorSchema offers each definition of the catalog with its own parameters.
func estimatorSchema() object {
	head := estimatorHead.schema["properties"].(object)
	choices := []any{object{"enum": catalogNames()}}
	for _, definition := range catalog.All() {
		choice := func(required []any, keys object) {
			params := paramsForm(definition).schema
			properties := with(params["properties"].(object), "name", head["name"])
			maps.Copy(properties, keys)
			choices = append(choices, object{
				"type": "object", "description": definition.Summary, "properties": properties, "required": required,
				"additionalProperties": false,
			})
		}
		switch name := definition.Name; {
		case name == commandDefinition:
			choice([]any{"name", name}, nil)
		case isOwnCode(name):
			choice([]any{"name", name}, object{name: head[name]})
		default:
			choice([]any{"name"}, object{"name": object{"const": name}})
			choice([]any{"use"}, object{"use": with(head["use"].(object), "const", name)})
		}
	}
	return object{"anyOf": choices}
}
