package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// readYAML reads documents that each hold a list of rows, or one row.
func readYAML(text []byte) ([]Row, error) {
	var rows []Row
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, yamlError(1, err)
		}
		if err := keepText(&document); err != nil {
			return nil, err
		}
		items := document.Content
		if items[0].Kind == yaml.SequenceNode {
			items = items[0].Content
		}
		for _, item := range items {
			if item.ShortTag() == "!!null" {
				continue
			}
			row, err := yamlRow(item)
			if err != nil {
				return nil, err
			}
			rows = append(rows, Row{item.Line, row})
		}
	}
}

var yamlMessage = regexp.MustCompile(`^yaml: (?:unmarshal errors:\s+)?(?:line (\d+): )?(.*)`)

// yamlError places an error of the library's on the line that it names, if it names one.
func yamlError(line int, err error) error {
	cause := err.Error()
	if match := yamlMessage.FindStringSubmatch(cause); match != nil {
		if named, err := strconv.Atoi(match[1]); err == nil {
			line = named
		}
		cause = match[2]
	}
	return at(line, fmt.Errorf("not valid YAML: %s; check the indentation, and put a text with : or # in quotes", cause))
}

// keepText stops dates and keys from turning into what JSON does not have, and a text from losing its end to a comment.
func keepText(node *yaml.Node) error {
	if comment := node.LineComment; node.Kind == yaml.ScalarNode && node.Style == 0 && node.ShortTag() == "!!str" && len(comment) > 1 && comment[1] != ' ' {
		return at(node.Line, errors.New("the # here starts a comment; put the text in quotes, or a space after the #"))
	}
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.ScalarNode && child.ShortTag() != "!!merge"
		if isKey || child.Kind == yaml.ScalarNode && child.ShortTag() == "!!timestamp" {
			child.Tag = "!!str"
		}
		if err := keepText(child); err != nil {
			return err
		}
	}
	return nil
}

func yamlRow(item *yaml.Node) ([]byte, error) {
	if item.ShortTag() != "!!map" {
		return nil, at(item.Line, errors.New(`a row must have fields, such as "- {prompt: Say hello, expect: [small]}"`))
	}
	var fields map[string]yaml.Node
	if err := item.Decode(&fields); err != nil {
		return nil, yamlError(item.Line, err)
	}
	object := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		node := fields[name]
		var err error
		if object[name], err = yamlValue(name, &node); err != nil {
			return nil, err
		}
	}
	row, err := encode(object)
	if err != nil {
		return nil, at(item.Line, errors.New("the row holds a value that JSON cannot, such as .nan; put it in quotes"))
	}
	return row, nil
}

// yamlValue goes by the field's shape and not by the value's looks, so that the answer 1.10 and the region no stay text.
func yamlValue(name string, node *yaml.Node) (value any, err error) {
	if node.Alias != nil {
		node = node.Alias
	}
	switch s := shapeOf(name); {
	case node.ShortTag() == "!!null" && s == list:
		return nil, at(node.Line, fmt.Errorf("%s has no value; give it one, or [] for an empty list", name))
	case node.ShortTag() == "!!null":
	case node.Kind == yaml.ScalarNode && slices.Contains([]shape{text, word, list, truth}, s):
		if value, err = s.read(node.Value); err != nil {
			return nil, at(node.Line, misread(name, node.Value, err))
		}
	case node.Kind == yaml.SequenceNode && (s == list || s == text):
		items := []string{}
		err = node.Decode(&items)
		value = items
	default:
		err = node.Decode(&value)
	}
	if err != nil {
		return nil, yamlError(node.Line, err)
	}
	return value, nil
}
