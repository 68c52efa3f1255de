<edmx:Edmx Version="4.0" xmlns:edmx="http://docs.oasis-open.org/odata/ns/edmx">
  <edmx:DataServices>
    <Schema Namespace="units" xmlns="http://docs.oasis-open.org/odata/ns/edm">
      <ComplexType Name="Quantity"><Property Name="Amount" Type="Edm.Decimal"/></ComplexType>
      <ComplexType Name="Unused"/>
    </Schema>
  </edmx:DataServices>
</edmx:Edmx>
