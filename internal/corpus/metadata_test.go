package corpus_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sturdy/sturdy/internal/corpus"
	"github.com/sturdy/sturdy/internal/expect"
)

const metadata = `<Edmx><DataServices><Schema Namespace="plant" Alias="self">
	<EntityType Name="Machine"><NavigationProperty Name="Shifts" Type="Collection(self.Shift)"/></EntityType>
	<EntityType Name="Pump" BaseType="self.Machine"/><EntityType Name="Shift"/><EntityType Name="Lock"/>
	<Action Name="Stop" IsBound="true"><Parameter Name="it" Type="self.Pump"/></Action>
	<Action Name="Stop" IsBound="true"><Parameter Name="it" Type="self.Shift"/></Action>
	<Action Name="Stop" IsBound="true"><Parameter Name="it" Type="Collection(self.Shift)"/></Action>
	<Function Name="Sum"/><Function Name="Sum"><Parameter Name="day" Type="Edm.Date"/></Function>
	<EntityContainer Name="All">
		<EntitySet Name="Machines" EntityType="self.Machine"/><EntitySet Name="Locks" EntityType="self.Lock"/>
		<Singleton Name="Main" Type="self.Pump"/><FunctionImport Name="Output" Function="self.Sum"/>
	</EntityContainer>
	<Annotations Target="self.All/Locks"><Annotation><Record><PropertyValue Property="Readable" Bool="false"/></Record></Annotation></Annotations>
</Schema></DataServices></Edmx>`

func TestEachDeclarationOfMetadataNeedsItsOwnOperation(t *testing.T) {
	s := corpus.Spec{File: filepath.Join(t.TempDir(), "metadata.xml")}
	expect.NoError(t, os.WriteFile(s.File, []byte(metadata), 0o666))
	m, err := s.Metadata()
	expect.NoError(t, err)
	uncovered := func(paths []string) (n int) {
		return len(slices.DeleteFunc(m.Coverage(paths), func(d corpus.Declaration) bool { return d.Covered }))
	}
	paths := []string{
		"/Main", "/Locks({ID})", "/Machines({ID})/plant.Pump/plant.Stop", "/Machines({ID})/Shifts({Day})/plant.Stop",
		"/Machines({ID})/Shifts/plant.Stop", "/Output()", "/Output(day=@day)",
	}
	expect.Equal(t, "lists", fmt.Sprint(m.Lists()), "map[GET /Machines:true]")
	expect.Equal(t, "uncovered with no path", uncovered(nil), 9)
	expect.Equal(t, "uncovered with all paths", uncovered(paths), 0)
	for i, path := range paths {
		expect.Equal(t, "uncovered without "+path, uncovered(slices.Delete(slices.Clone(paths), i, i+1)), 1)
	}
}
