package consensus

import (
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/hashicorp/raft"

	"github.com/spillway-sql/spillway/internal/sqlerr"
)

// MemberRefused is the condition of a change of members that would harm the cluster.
const MemberRefused = "MEMBER_CHANGE_REFUSED"

func checkPeers(config Config) error {
	for _, peer := range config.Peers {
		if _, _, err := net.SplitHostPort(peer); err != nil {
			return fmt.Errorf("--peers: %w", err)
		}
	}
	switch {
	case len(config.Peers) > 0 && !slices.Contains(config.Peers, config.Address):
		return fmt.Errorf("--peers must list this coordinator's own address, %s, as --advertise or --listen spells it", config.Address)
	case len(slices.Compact(slices.Sorted(slices.Values(config.Peers)))) < len(config.Peers):
		return errors.New("--peers lists an address twice")
	}
	return nil
}

func (n *Node) servers() []raft.Server { return n.raft.GetConfiguration().Configuration().Servers }

// Members returns the members' addresses, sorted.
func (n *Node) Members() (addresses []string) {
	for _, server := range n.servers() {
		addresses = append(addresses, string(server.Address))
	}
	slices.Sort(addresses)
	return addresses
}

// takePlace starts a new cluster, or checks the flags against the one on disk.
func (n *Node) takePlace(id raft.ServerID) error {
	// Every founder must write the same first entry.
	servers, peers := n.servers(), slices.Sorted(slices.Values(n.config.Peers))
	own := slices.IndexFunc(servers, func(s raft.Server) bool { return s.ID == id })
	switch {
	case len(servers) == 0 && string(id) != n.config.Address || len(servers) > 1 && own >= 0 && string(servers[own].Address) != n.config.Address:
		return fmt.Errorf("%s belongs to a coordinator at another address than %s; to move one, add a new member and remove the old", n.config.Folder, n.config.Address)
	case len(servers) == 0 && !n.config.Join:
		if len(peers) == 0 {
			peers = []string{n.config.Address}
		}
		for _, peer := range peers {
			servers = append(servers, raft.Server{ID: raft.ServerID(peer), Address: raft.ServerAddress(peer)})
		}
		return n.raft.BootstrapCluster(raft.Configuration{Servers: servers}).Error()
	case len(servers) == 1 && own == 0 && len(peers) > 1:
		return fmt.Errorf("%s belongs to a cluster of one, and --peers would found a second beside it; "+
			"use an empty --home, or grow this cluster with --join and `spillway members add`", n.config.Folder)
	case len(servers) > 0 && len(peers) > 0 && !slices.Equal(peers, n.Members()):
		n.config.Log.Warn("--peers is ignored, since the members have changed", "members", n.Members())
	}
	return nil
}

// updateAddress records where a lone member has moved to.
func (n *Node) updateAddress() error {
	if servers := n.servers(); len(servers) == 1 && string(servers[0].Address) != n.config.Address {
		return n.addVoter(servers[0].ID, n.config.Address)
	}
	return nil
}

// Add makes the coordinator at address a member, unless it is one.
func (n *Node) Add(address string) error {
	if slices.Contains(n.Members(), address) {
		return n.settled()
	}
	if slices.ContainsFunc(n.servers(), func(s raft.Server) bool { return string(s.ID) == address }) {
		return sqlerr.New(MemberRefused, "A member that has moved is still known as %s. Give the new one another address.", address)
	}
	return n.addVoter(raft.ServerID(address), address)
}

func (n *Node) addVoter(id raft.ServerID, address string) error {
	return n.change(func() raft.Future { return n.raft.AddVoter(id, raft.ServerAddress(address), 0, networkTimeout) })
}

// Remove takes the member at address out of the cluster, if there is one.
func (n *Node) Remove(address string) error {
	servers := n.servers()
	at := slices.IndexFunc(servers, func(s raft.Server) bool { return string(s.Address) == address })
	if at < 0 {
		return n.settled()
	}
	return n.change(func() raft.Future { return n.raft.RemoveServer(servers[at].ID, 0, networkTimeout) })
}

// settled returns once the members as this one knows them are committed.
func (n *Node) settled() error {
	return n.change(func() raft.Future { return n.raft.Barrier(networkTimeout) })
}

func (n *Node) change(start func() raft.Future) error {
	if n.ask(start) != nil {
		return ErrUncertain
	}
	return nil
}
