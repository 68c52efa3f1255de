// Serves metadata.xml of the working directory at /service. An entity set gets the entities in
// <name>.json, or else generated ones.
//
//	node server.js DIRECTORY_OF_THE_PACKAGE PORT
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");

const [installed, port] = process.argv.slice(2);
const { default: FEMockserver, ODataRequest } = require(installed);

// OData 2 writes an Int64 as 7L. The server reads that in a filter, but finds no entity with such a key.
if (/<edmx:Edmx[^>]* Version="1.0"/.test(fs.readFileSync("metadata.xml", "utf8"))) {
  const parse = ODataRequest.parseKeyValue;
  ODataRequest.parseKeyValue = (text) => parse(text.replace(/^(-?\d+)L$/, "$1"));
}

const server = new FEMockserver({
  services: [{
    urlPath: "/service",
    metadataPath: path.resolve("metadata.xml"),
    mockdataPath: process.cwd(),
    generateMockData: true,
    validateETag: true,
  }],
});
server.isReady.then(() => {
  const router = server.getRouter();
  http.createServer((request, response) => router(request, response, (error) => {
    response.statusCode = error ? 500 : 404;
    response.end(error?.stack);
  })).listen(port, "127.0.0.1");
});
