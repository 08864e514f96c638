package runs

import (
	"aether/coordsvc/store"
	"aether/internal/api"
	"aether/internal/fault"
)

// WireModes are the coordination services' names for the modes.
var WireModes = map[string]string{api.ModeStandard: store.ModeTUI, api.ModeEnhanced: store.ModeACP, api.ModeBackground: store.ModeHeadless}

// ModeOf turns the name by which agents know a mode into the member's. It leaves any other as it is.
func ModeOf(name string) string {
	for mode, onWire := range WireModes {
		if onWire == name {
			return mode
		}
	}
	return name
}

// CheckMode refuses what is not a member's name for a mode.
func CheckMode(mode string) error {
	if WireModes[mode] == "" {
		return fault.Invalid.Errorf("there is no mode %q; use standard, enhanced or background", mode)
	}
	return nil
}
