<?xml version="1.0" encoding="utf-8"?>
<edmx:Edmx Version="1.0" xmlns:edmx="http://schemas.microsoft.com/ado/2007/06/edmx"
  xmlns:m="http://schemas.microsoft.com/ado/2007/08/dataservices/metadata" xmlns:sap="http://www.sap.com/Protocols/SAPData">
  <edmx:Reference Uri="https://source.test/never-fetched.xml">
    <edmx:Include Namespace="com.sap.vocabularies.Common.v1" Alias="Common"/>
  </edmx:Reference>
  <edmx:DataServices m:DataServiceVersion="2.0">
    <Schema Namespace="ZPLANT_SRV" xmlns="http://schemas.microsoft.com/ado/2008/09/edm">
      <EntityType Name="Order" sap:label="Maintenance order">
        <Key><PropertyRef Name="Number"/></Key>
        <Property Name="Number" Type="Edm.String" Nullable="false" sap:label="Order" sap:quickinfo="Order number */ //go:generate x"/>
        <Property Name="Cost" Type="Edm.Decimal" Precision="31" Scale="2"/>
        <Property Name="Counter" Type="Edm.Int64"/>
        <Property Name="Load" Type="Edm.Double"/>
        <Property Name="DueOn" Type="Edm.DateTime" Precision="0" sap:display-format="Date"/>
        <Property Name="ChangedAt" Type="Edm.DateTimeOffset" Precision="7"/>
        <Property Name="StartsAt" Type="Edm.Time"/>
        <Property Name="Site" Type="ZPLANT_SRV.Site" Nullable="false"/>
        <NavigationProperty Name="to_Reading" Relationship="ZPLANT_SRV.Readings" FromRole="Order" ToRole="Reading"/>
      </EntityType>
      <EntityType Name="Reading">
        <Key>
          <PropertyRef Name="Sensor"/><PropertyRef Name="At"/><PropertyRef Name="Serial"/><PropertyRef Name="Level"/>
        </Key>
        <Property Name="Sensor" Type="Edm.Guid" Nullable="false"/>
        <Property Name="At" Type="Edm.DateTime" Nullable="false"/>
        <Property Name="Serial" Type="Edm.Int64" Nullable="false"/>
        <Property Name="Level" Type="Edm.Decimal" Nullable="false" sap:sortable="false"/>
      </EntityType>
      <EntityType Name="Photo" m:HasStream="true">
        <Key><PropertyRef Name="Hash"/></Key>
        <Property Name="Hash" Type="Edm.Binary" Nullable="false"/>
      </EntityType>
      <ComplexType Name="Site"><Property Name="City" Type="Edm.String"/></ComplexType>
      <Association Name="Readings">
        <End Type="ZPLANT_SRV.Order" Multiplicity="1" Role="Order"/>
        <End Type="ZPLANT_SRV.Reading" Multiplicity="*" Role="Reading"/>
      </Association>
      <EntityContainer Name="Entities" m:IsDefaultEntityContainer="true">
        <EntitySet Name="Orders" EntityType="ZPLANT_SRV.Order" sap:searchable="true"/>
        <EntitySet Name="Readings" EntityType="ZPLANT_SRV.Reading" sap:addressable="false"
          sap:creatable="false" sap:updatable="false" sap:deletable="false" sap:countable="false"/>
        <EntitySet Name="Photos" EntityType="ZPLANT_SRV.Photo" sap:deletable="false" sap:pageable="false"/>
        <FunctionImport Name="Release" ReturnType="ZPLANT_SRV.Order" EntitySet="Orders" m:HttpMethod="POST" sap:action-for="ZPLANT_SRV.Order">
          <Parameter Name="Number" Type="Edm.String" Mode="In"/>
          <Parameter Name="At" Type="Edm.DateTimeOffset" Mode="In" Nullable="true"/>
        </FunctionImport>
        <FunctionImport Name="HomeSite" ReturnType="ZPLANT_SRV.Site" m:HttpMethod="GET"/>
        <FunctionImport Name="Backlog" ReturnType="Edm.Int32" m:HttpMethod="GET"/>
      </EntityContainer>
    </Schema>
  </edmx:DataServices>
</edmx:Edmx>
