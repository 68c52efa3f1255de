<?xml version="1.0" encoding="utf-8"?>
<edmx:Edmx Version="4.0" xmlns:edmx="http://docs.oasis-open.org/odata/ns/edmx">
  <edmx:DataServices>
    <Schema Namespace="plant" xmlns="http://docs.oasis-open.org/odata/ns/edm">
      <EntityType Name="Machine">
        <Key><PropertyRef Name="ID"/></Key>
        <Property Name="ID" Type="Edm.Guid" Nullable="false"/>
        <Property Name="Name" Type="Edm.String"/>
        <Property Name="Price" Type="Edm.Decimal" Precision="31" Scale="2"/>
        <Property Name="Cycles" Type="Edm.Int64"/>
        <Property Name="BuiltOn" Type="Edm.Date"/>
        <Property Name="SeenAt" Type="Edm.DateTimeOffset" Precision="3"/>
        <NavigationProperty Name="Readings" Type="Collection(plant.Reading)" Partner="Machine"/>
      </EntityType>
      <EntityType Name="Reading">
        <Key><PropertyRef Name="MachineID"/><PropertyRef Name="Sensor"/><PropertyRef Name="Serial"/></Key>
        <Property Name="MachineID" Type="Edm.Guid" Nullable="false"/>
        <Property Name="Sensor" Type="Edm.String" Nullable="false"/>
        <Property Name="Serial" Type="Edm.Int64" Nullable="false"/>
        <Property Name="Level" Type="Edm.Decimal" Precision="9" Scale="3"/>
        <NavigationProperty Name="Machine" Type="plant.Machine" Partner="Readings">
          <ReferentialConstraint Property="MachineID" ReferencedProperty="ID"/>
        </NavigationProperty>
      </EntityType>
      <EntityType Name="Order">
        <Key><PropertyRef Name="Number"/></Key>
        <Property Name="Number" Type="Edm.Int64" Nullable="false"/>
        <Property Name="Text" Type="Edm.String"/>
      </EntityType>
      <EntityContainer Name="Container">
        <EntitySet Name="Machines" EntityType="plant.Machine"><NavigationPropertyBinding Path="Readings" Target="Readings"/></EntitySet>
        <EntitySet Name="Readings" EntityType="plant.Reading"><NavigationPropertyBinding Path="Machine" Target="Machines"/></EntitySet>
        <EntitySet Name="Orders" EntityType="plant.Order"/>
      </EntityContainer>
    </Schema>
  </edmx:DataServices>
</edmx:Edmx>
