<?xml version="1.0" encoding="utf-8"?>
<edmx:Edmx Version="4.0" xmlns:edmx="http://docs.oasis-open.org/odata/ns/edmx">
  <edmx:Reference Uri="https://source.test/never-fetched.xml">
    <edmx:Include Namespace="Org.OData.Capabilities.V1" Alias="SAP__capabilities"/>
    <edmx:Include Namespace="com.sap.vocabularies.Common.v1" Alias="SAP__common"/>
  </edmx:Reference>
  <edmx:Reference Uri="units.xml"><edmx:Include Namespace="units" Alias="u"/></edmx:Reference>
  <edmx:DataServices>
    <Schema Namespace="plant.v1" Alias="self" xmlns="http://docs.oasis-open.org/odata/ns/edm">
      <EnumType Name="State"><Member Name="Running"/><Member Name="Stopped"/></EnumType>
      <TypeDefinition Name="Stamp" UnderlyingType="Edm.DateTimeOffset" Precision="3"/>
      <EntityType Name="Machine">
        <Key><PropertyRef Name="ID"/></Key>
        <Property Name="ID" Type="Edm.Guid" Nullable="false"/>
        <Property Name="Name" Type="Edm.String"/>
        <Property Name="State" Type="self.State" Nullable="false"/>
        <Property Name="Cycles" Type="Edm.Int64"/>
        <Property Name="Peak" Type="Edm.Double"/>
        <Property Name="Built" Type="Edm.Date"/>
        <Property Name="SeenAt" Type="self.Stamp"/>
        <Property Name="Uptime" Type="Edm.Duration"/>
        <Property Name="Opens" Type="Edm.TimeOfDay"/>
        <Property Name="Secret" Type="Edm.Binary"/>
        <Property Name="Labels" Type="Collection(Edm.String)"/>
        <Property Name="Weight" Type="u.Quantity"/>
        <Property Name="Manual" Type="Edm.Stream"/>
        <NavigationProperty Name="Shifts" Type="Collection(self.Shift)" ContainsTarget="true"/>
        <NavigationProperty Name="Feeder" Type="self.Machine"/>
      </EntityType>
      <EntityType Name="Pump" BaseType="self.Machine"><Property Name="Flow" Type="Edm.Decimal"/></EntityType>
      <EntityType Name="Shift">
        <Key><PropertyRef Name="Day"/><PropertyRef Name="ID"/></Key>
        <Property Name="Day" Type="Edm.Date" Nullable="false"/>
        <Property Name="ID" Type="Edm.Int32" Nullable="false"/>
      </EntityType>
      <ComplexType Name="Settings"><Property Name="Zone" Type="Edm.String"/></ComplexType>
      <EntityType Name="Site"><Property Name="Settings" Type="self.Settings"/></EntityType>
      <Action Name="Stop" IsBound="true">
        <Parameter Name="it" Type="self.Machine"/>
        <Parameter Name="After" Type="Edm.Duration"/>
      </Action>
      <Function Name="Output">
        <Parameter Name="state" Type="self.State" Nullable="false"/>
        <Parameter Name="name" Type="Edm.String"/>
        <Parameter Name="shifts" Type="Collection(Edm.Int32)"/>
        <ReturnType Type="Edm.Decimal"/>
      </Function>
      <EntityContainer Name="Container">
        <EntitySet Name="Machines" EntityType="self.Machine"><NavigationPropertyBinding Path="Feeder" Target="Machines"/></EntitySet>
        <Singleton Name="Site" Type="self.Site"/>
        <FunctionImport Name="Output" Function="self.Output"/>
      </EntityContainer>
      <Annotations Target="self.Machine/Name"><Annotation Term="SAP__common.Label" String="Name on the plate"/></Annotations>
      <Annotations Target="self.Container/Machines">
        <Annotation Term="SAP__capabilities.DeleteRestrictions"><Record><PropertyValue Property="Deletable" Bool="false"/></Record></Annotation>
        <Annotation Term="SAP__capabilities.NavigationRestrictions">
          <Record><PropertyValue Property="RestrictedProperties"><Collection><Record>
            <PropertyValue Property="NavigationProperty" NavigationPropertyPath="Shifts"/>
            <PropertyValue Property="UpdateRestrictions"><Record><PropertyValue Property="Updatable"><Bool>false</Bool></PropertyValue></Record></PropertyValue>
          </Record></Collection></PropertyValue></Record>
        </Annotation>
      </Annotations>
    </Schema>
  </edmx:DataServices>
</edmx:Edmx>
