package quantity_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"berth.dev/berth/internal/quantity"
	"berth.dev/berth/internal/testkit"
)

// documents returns, for each quantity in a type, JSON in which that one is text.
func documents(of reflect.Type, text string) (all []any) {
	if of == reflect.TypeFor[resource.Quantity]() {
		return []any{text}
	}
	within := func(inner reflect.Type, wrap func(any) any) {
		for _, document := range documents(inner, text) {
			all = append(all, wrap(document))
		}
	}
	switch of.Kind() {
	case reflect.Pointer:
		return documents(of.Elem(), text)
	case reflect.Slice:
		within(of.Elem(), func(item any) any { return []any{item} })
	case reflect.Map:
		within(of.Elem(), func(entry any) any { return map[string]any{"cpu": entry} })
	case reflect.Struct:
		for field := range of.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				within(field.Type, func(value any) any { return map[string]any{name: value} })
			} else if field.Anonymous {
				all = append(all, documents(field.Type, text)...)
			}
		}
	}
	return all
}

func TestACostlyQuantityIsFoundAnywhereInAPod(t *testing.T) {
	pod := reflect.TypeFor[corev1.PodTemplateSpec]()
	for text, costly := range map[string]bool{
		"1e-999999999": true, "\t-.5E+99999\n": true, "0." + strings.Repeat("0", 1000) + "1": true, "100m": false, "1e3": false, "1Ei": false,
	} {
		all := documents(pod, text)
		require.Greater(t, len(all), 10)
		for _, document := range all {
			require.Equal(t, costly, quantity.FindCostly(document) != "", "%v", document)
		}
	}
	require.Empty(t, quantity.FindCostly(map[string]any{"args": []any{"1e-999999999"}, "value": "1e-999999999"}))
}

func FuzzAQuantityThatIsLetThroughIsCheap(f *testing.F) {
	for _, text := range []string{"1e-999", "1E999", "1e+0999", strings.Repeat("9", 99) + "Ei", ".1e-999", "1e", "+e9999"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		testkit.Watchdog(t)
		if quantity.IsCostly(text) {
			return
		}
		if parsed, err := resource.ParseQuantity(strings.TrimSpace(text)); err == nil {
			require.Less(t, len(parsed.AsDec().String()), 2000)
		}
	})
}
