package client

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/gatehouse/gatehouse/internal/datadir"
)

// Credentials are an attempt's own, as its 0600 file has them. The relays of a
// window may be of another version than the file, so fields can only be added.
type Credentials struct {
	URL string `json:"url"`
	// Data, if set, is the data directory of a server on this host. That finds
	// the server at any port, and makes it prove itself before it gets a token.
	Data      datadir.Dir `json:"data,omitempty"`
	Token     string      `json:"token"`
	HookToken string      `json:"hook_token"`
}

// ReadCredentials reads the file as it is now.
func ReadCredentials(path string) (credentials Credentials, err error) {
	encoded, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(encoded, &credentials)
	}
	if err != nil {
		return credentials, fmt.Errorf("reading the session's credentials: %w", err)
	}
	return credentials, nil
}

// Write replaces the file all at once. It isn't synced: no attempt outlives its machine.
func (c Credentials) Write(path string) error {
	encoded, err := json.Marshal(c)
	if err == nil {
		err = os.WriteFile(path+".new", encoded, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// Reach returns the way to the gateway. Give it a token before using it.
func (c Credentials) Reach() (*Client, error) {
	if c.Data == "" {
		return At(c.URL, "")
	}
	return Discover(c.Data)
}
