<?xml version="1.0" encoding="utf-8"?>
<edmx:Edmx Version="1.0" xmlns:edmx="http://schemas.microsoft.com/ado/2007/06/edmx"
  xmlns:m="http://schemas.microsoft.com/ado/2007/08/dataservices/metadata" xmlns:sap="http://www.sap.com/Protocols/SAPData">
  <edmx:DataServices m:DataServiceVersion="2.0">
    <Schema Namespace="plant" xmlns="http://schemas.microsoft.com/ado/2008/09/edm">
      <EntityType Name="Machine">
        <Key><PropertyRef Name="ID"/></Key>
        <Property Name="ID" Type="Edm.Guid" Nullable="false"/>
        <Property Name="Name" Type="Edm.String"/>
        <Property Name="Price" Type="Edm.Decimal" Precision="31" Scale="2"/>
        <Property Name="Cycles" Type="Edm.Int64"/>
        <Property Name="BuiltOn" Type="Edm.DateTime" Precision="0" sap:display-format="Date"/>
        <Property Name="SeenAt" Type="Edm.DateTimeOffset" Precision="3"/>
        <NavigationProperty Name="Readings" Relationship="plant.Measures" FromRole="Machine" ToRole="Reading"/>
      </EntityType>
      <EntityType Name="Reading">
        <Key><PropertyRef Name="MachineID"/><PropertyRef Name="Sensor"/><PropertyRef Name="Serial"/></Key>
        <Property Name="MachineID" Type="Edm.Guid" Nullable="false"/>
        <Property Name="Sensor" Type="Edm.String" Nullable="false"/>
        <Property Name="Serial" Type="Edm.Int64" Nullable="false"/>
        <Property Name="Level" Type="Edm.Decimal" Precision="9" Scale="3"/>
        <NavigationProperty Name="Machine" Relationship="plant.Measures" FromRole="Reading" ToRole="Machine"/>
      </EntityType>
      <EntityType Name="Order">
        <Key><PropertyRef Name="Number"/></Key>
        <Property Name="Number" Type="Edm.Int64" Nullable="false"/>
        <Property Name="Text" Type="Edm.String"/>
      </EntityType>
      <Association Name="Measures">
        <End Type="plant.Machine" Multiplicity="1" Role="Machine"/>
        <End Type="plant.Reading" Multiplicity="*" Role="Reading"/>
        <ReferentialConstraint>
          <Principal Role="Machine"><PropertyRef Name="ID"/></Principal>
          <Dependent Role="Reading"><PropertyRef Name="MachineID"/></Dependent>
        </ReferentialConstraint>
      </Association>
      <EntityContainer Name="Container" m:IsDefaultEntityContainer="true">
        <EntitySet Name="Machines" EntityType="plant.Machine"/>
        <EntitySet Name="Readings" EntityType="plant.Reading"/>
        <EntitySet Name="Orders" EntityType="plant.Order"/>
        <AssociationSet Name="MeasuresSet" Association="plant.Measures">
          <End EntitySet="Machines" Role="Machine"/>
          <End EntitySet="Readings" Role="Reading"/>
        </AssociationSet>
      </EntityContainer>
    </Schema>
  </edmx:DataServices>
</edmx:Edmx>
