package keyed

import (
	"testing"
	"time"

	"github.com/spillway-sql/spillway/coordinator/clustertest"
)

func TestAFetchNeedsNoWorker(t *testing.T) {
	cluster := clustertest.Start(t, clustertest.Config{Workers: 2})
	c := connected(t, cluster)
	c.run(createDocs, `INSERT INTO docs SELECT string(id), id, NULL FROM range(30000)`)
	c.expect("30000 449985000", `SELECT count(*), sum(n) FROM docs JOIN range(40000) ON n = id`)
	c.expect("18889", `SELECT count(*) FROM docs WHERE doc_id >= '2' OR doc_id = '0'`)
	for _, w := range cluster.Workers {
		w.Stop()
	}
	for cluster.Leader(t).Scheduler.Workers() > 0 {
		time.Sleep(time.Millisecond)
	}
	c.run(`UPDATE docs SET n = -n WHERE doc_id = '7'`)
	c.expect("-7", `SELECT n FROM docs WHERE doc_id = '7' AND note IS NULL`)
	c.expect("111", `SELECT count(DISTINCT n) FROM docs WHERE doc_id LIKE '123%'`)
	c.expect("", `SELECT n FROM docs WHERE false`)
}

func TestWritesTakeEffectOnceWhenLeadersDie(t *testing.T) {
	cluster := clustertest.Start(t, clustertest.Config{Coordinators: 3, Workers: 2})
	c := connected(t, cluster)
	// Each UPDATE is staged in several entries.
	c.run(createDocs, `INSERT INTO docs SELECT string(id), 0, repeat('x', 3000) FROM range(200)`)
	increment(c, 2, 8, func() {
		for _, reached := range []string{"2", "8"} {
			for !t.Failed() && c.query(`SELECT n >= `+reached+` FROM docs WHERE doc_id = '0'`) != "true" {
				time.Sleep(time.Millisecond)
			}
			cluster.Leader(t).Restart(t)
		}
	})
	c.expect("200 16 16", `SELECT count(*), min(n), max(n) FROM docs`)
	for _, coordinator := range cluster.Coordinators {
		coordinator.Stop()
	}
	for _, coordinator := range cluster.Coordinators {
		coordinator.Restart(t)
	}
	c.expect("200 16 16", `SELECT count(*), min(n), max(n) FROM docs`)
}
